/* A text table of numbered rows, as in QMCPACK's scalar.dat and dmc.dat. Only whole rows are
 * written, and a failed write is taken back. */
#pragma once
#include "base/error.h"
#include "base/path.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MC_MAX_COLUMNS = 64 + 12 * 96 /* for acforce */, MC_MAX_COLUMN_NAME = 200 /* bytes */ };

typedef struct {
    int64_t rows, bytes; /* the header counts among the bytes; {0} is a file not yet made */
} mc_table_size;

/* It starts as {0}. */
typedef struct {
    bool is_open;
    int descriptor;
    mc_path path;
    int columns, width;
    mc_table_size size; /* rows added, and bytes on disk */
    size_t waiting;     /* bytes in the buffer */
    char buffer[5 << 16];
} mc_table;

typedef enum { MC_TABLE_OF_BLOCKS, MC_TABLE_OF_STEPS } mc_table_style;

/* Makes the file, or cuts it back to the size that it once had and goes on from there. */
mc_status mc_table_open(mc_table *table, const char *path, mc_table_style style,
                        const char *const *names, int columns, mc_table_size size, mc_error *err);
mc_status mc_table_add_row(mc_table *table, const double *values, mc_error *err);

/* These do nothing to a table that is not open. */
mc_status mc_table_flush(mc_table *table, mc_error *err);
mc_status mc_table_sync(mc_table *table, mc_error *err); /* as far as the disk */
mc_status mc_table_close(mc_table *table, mc_error *err);
