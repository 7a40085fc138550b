/* An excited state is a root with some lower states, to which it is held orthogonal. */
#pragma once

enum { MC_MOST_LOWER_STATES = 16 };
