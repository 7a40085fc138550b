/* The lowest states of an expansion other than Psi, from the operator of optimiser/averages.h.
 * Samples near a node can give a large matrix false eigenvalues. So its eigenvectors are only
 * candidates, until a fresh sample has said what they are worth.
 * Calls with samples are collective. Their parameters are all the expansion's. */
#pragma once
#include "optimiser/averages.h"

enum { MC_SURVEY_CANDIDATES = 32 };

typedef struct {
    int count;
    int below; /* so many seem lower than Psi */
    int lower; /* and so many clearly are, with Psi near an eigenstate */
    double gaps[MC_SURVEY_CANDIDATES], own_shares[MC_SURVEY_CANDIDATES];
} mc_candidates;

/* Candidate k, from the lowest, is own_shares[k] Psi + steps[k] . dPsi. */
typedef struct {
    mc_candidates found;
    double *steps; /* [MC_SURVEY_CANDIDATES][P] */
    int rounds;
    double *overlap, *cost; /* [P][P]: the means of S and A over the rounds */
} mc_survey;

mc_status mc_survey_create(int parameters, mc_arena *arena, mc_survey *survey, mc_error *err);

typedef enum {
    MC_SURVEY_POOL,   /* adds a round to the matrices */
    MC_SURVEY_CHOOSE, /* likewise, and takes their lowest eigenvectors as the candidates */
    MC_SURVEY_ASSESS  /* checks their energies on these samples, and sorts them again */
} mc_survey_task;

mc_status mc_survey_consult(const mc_samples *samples, mc_survey_task task, mc_survey *survey,
                            mc_error *err);
