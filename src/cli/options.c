#include "cli/options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char MC_USAGE[] =
    "Usage: mcrun [options] input.xml...\n"
    "Runs the variational and diffusion Monte Carlo sections of a QMCPACK input.\n"
    "Several inputs, or a text file that lists them, run as an ensemble.\n"
    "\n"
    "  --device auto|cpu|gpu     where to run (auto, the default: the faster for the input)\n"
    "  --precision auto|double|mixed\n"
    "                            mixed keeps orbitals and inverses in float (auto, the default:\n"
    "                            mixed where its bias is far below the error bar)\n"
    "  --threads N               CPU threads of each rank (default: OMP_NUM_THREADS, else\n"
    "                            the rank's share of the cores)\n"
    "  --seed N                  overrides <random seed>; from 0 to 2^64 - 1\n"
    "  --output-dir DIR          where the files go (default: the working directory)\n"
    "  --resume                  go on from the checkpoint, or start afresh if there is none\n"
    "  --check, --dryrun         check the input and report the memory needed; sample nothing\n"
    "  --init FILE               write an input beside a geometry (.xyz), a file of orbitals or\n"
    "                            an input of pw.x\n"
    "  --atoms N                 with --init: the size of a crystal's supercell\n"
    "  --expand                  print the full input that a <molecule> or <crystal> stands for\n"
    "  --profile                 time each part of a step\n"
    "  --help, -h                show this text\n"
    "  --version                 show the version, and whether MPI is built in\n"
    "\n"
    "Exit status: 0 finished, 1 broke down or did not converge, 2 bad input, 3 out of memory,\n"
    "4 device failure, 5 file failure, 75 stopped early and ready for --resume.\n";

enum { MOST_THREADS = 4096, MOST_ATOMS = 100000 };

/* `word` is the option's name, alone or followed by "=value". */
static bool is_option(const char *word, const char *name)
{
    const size_t length = strlen(name);
    return strncmp(word, name, length) == 0 && (word[length] == '\0' || word[length] == '=');
}

static mc_status read_number(const char *name, const char *text, uint64_t least, uint64_t most,
                             uint64_t *number, mc_error *err)
{
    errno = 0;
    *number = strtoull(text, NULL, 10);
    const char *digits = text + (*text == '+');
    if (*digits && !digits[strspn(digits, "0123456789")] && !errno && *number >= least &&
        *number <= most)
        return MC_OK;
    return mc_fail(err, MC_BAD_INPUT, "%s is \"%s\"; expected a whole number from %llu to %llu",
                   name, text, (unsigned long long)least, (unsigned long long)most);
}

/* *choice is 0 for "auto", else 1 or 2, as in the enumerations of mcrun.h. */
static mc_status read_choice(const char *name, const char *text, const char *first,
                             const char *second, unsigned *choice, mc_error *err)
{
    const char *const words[] = {"auto", first, second};
    for (*choice = 0; *choice < sizeof words / sizeof *words; ++*choice)
        if (strcasecmp(text, words[*choice]) == 0) return MC_OK;
    return mc_fail(err, MC_BAD_INPUT, "%s is \"%s\"; expected %s or %s, or auto", name, text, first,
                   second);
}

typedef enum {
    DEVICE,
    PRECISION,
    THREADS,
    SEED,
    OUTPUT_DIR,
    INIT,
    ATOMS,
    VALUED_OPTIONS
} valued_option;
static const char *const VALUED_NAMES[VALUED_OPTIONS] = {
    "--device", "--precision", "--threads", "--seed", "--output-dir", "--init", "--atoms"};

static mc_status set_value(valued_option option, const char *text, mc_options *options,
                           mc_error *err)
{
    const char *name = VALUED_NAMES[option];
    unsigned choice;
    uint64_t count;
    switch (option) {
    case DEVICE:
        MC_TRY(read_choice(name, text, "cpu", "gpu", &choice, err));
        options->job.device = (mcrun_device)choice;
        return MC_OK;
    case PRECISION:
        MC_TRY(read_choice(name, text, "double", "mixed", &choice, err));
        options->job.precision = (mcrun_precision)choice;
        return MC_OK;
    case THREADS:
        MC_TRY(read_number(name, text, 1, MOST_THREADS, &count, err));
        options->job.threads = (int)count;
        return MC_OK;
    case SEED:
        options->job.has_seed = true;
        return read_number(name, text, 0, UINT64_MAX, &options->job.seed, err);
    case ATOMS:
        MC_TRY(read_number(name, text, 1, MOST_ATOMS, &count, err));
        options->atoms = (int)count;
        return MC_OK;
    case INIT: options->init = text; return MC_OK;
    default: options->job.output_dir = text; return MC_OK;
    }
}

/* Reads the option at argv[*at], and moves on past its value. Abbreviations are not accepted: a new
 * option could make one ambiguous. */
static mc_status read_option(char *const *argv, int *at, mc_options *options, mc_error *err)
{
    const char *word = argv[*at];
    const struct {
        const char *name;
        bool *flag;
    } switches[] = {{"--resume", &options->job.resume}, {"--check", &options->job.check},
                    {"--dryrun", &options->job.check},  {"--profile", &options->job.profile},
                    {"--help", &options->help},         {"-h", &options->help},
                    {"--version", &options->version},   {"--expand", &options->expand}};
    for (size_t k = 0; k < sizeof switches / sizeof *switches; k++) {
        if (strcmp(word, switches[k].name) != 0) continue;
        *switches[k].flag = true;
        return MC_OK;
    }
    for (valued_option option = 0; option < VALUED_OPTIONS; option++) {
        if (!is_option(word, VALUED_NAMES[option])) continue;
        const char *equals = strchr(word, '='), *text = equals ? equals + 1 : argv[++*at];
        if (text && *text && (equals || strncmp(text, "--", 2) != 0))
            return set_value(option, text, options, err);
        return mc_fail(err, MC_BAD_INPUT, "%s needs a value; see --help", VALUED_NAMES[option]);
    }
    return mc_fail(err, MC_BAD_INPUT, "unknown option \"%s\"; see --help", word);
}

static mc_status record_command(int argc, char *const *argv, mc_arena *arena, mc_options *options,
                                mc_error *err)
{
    size_t length = 1;
    for (int k = 0; k < argc; k++) length += strlen(argv[k]) + 1;
    char *end;
    MC_TRY(MC_ALLOCATE(arena, end, length, err));
    options->job.command = end;
    for (int k = 0; k < argc; k++) end = stpcpy(stpcpy(end, k ? " " : ""), argv[k]);
    return MC_OK;
}

mc_status mc_options_parse(int argc, char *const *argv, mc_arena *arena, mc_options *options,
                           mc_error *err)
{
    *options = (mc_options){0};
    MC_TRY(record_command(argc, argv, arena, options, err));
    const char **names;
    MC_TRY(MC_ALLOCATE(arena, names, argc, err));
    int name_count = 0;
    bool only_names = false;
    for (int at = 1; at < argc; at++) {
        if (only_names || argv[at][0] != '-')
            names[name_count++] = argv[at];
        else if (strcmp(argv[at], "--") == 0)
            only_names = true;
        else
            MC_TRY(read_option(argv, &at, options, err));
    }
    if (options->help || options->version) return MC_OK;
    if (options->expand && (name_count != 1 || !mc_names_an_input(names[0]) || options->init ||
                            options->job.check || options->job.resume))
        return mc_fail(err, MC_BAD_INPUT,
                       "--expand prints one input; expected one .xml file, and no --init, --check "
                       "or --resume");
    if (options->init &&
        (name_count > 0 || options->job.output_dir || options->job.check || options->job.resume))
        return mc_fail(err, MC_BAD_INPUT,
                       "--init writes one input, beside its file; expected no other file, and no "
                       "--output-dir, --check or --resume");
    if (options->init) return MC_OK;
    if (options->atoms) return mc_fail(err, MC_BAD_INPUT, "--atoms has no effect without --init");
    if (name_count == 0)
        return mc_fail(err, MC_BAD_INPUT, "no input was given; usage: mcrun [options] input.xml");
    for (int k = 0; k < name_count; k++)
        if (!mc_names_an_input(names[k]))
            MC_TRY(mc_add_listed_inputs(names[k], arena, &options->inputs, err));
    for (int k = 0; k < name_count; k++)
        if (mc_names_an_input(names[k])) MC_TRY(mc_add_input(names[k], &options->inputs, err));
    return MC_OK;
}
