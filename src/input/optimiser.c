/* What <qmc method="linear"> and <qmc method="optimize"> have beyond VMC's parameters. */
#include "formats/names.h"
#include "input/reader.h"
#include "wavefunction/parameters.h"

#include <string.h>
#include <strings.h>

/* An automatic section ends with this measurement of its result. */
enum { FINAL_BLOCKS = 64, FINAL_SAMPLES = 16384 };
enum { AUTOMATIC_WARMUP_STEPS = 48, AUTOMATIC_SUBSTEPS = 3 };

/* The first three words are in the order of mc_update_method. */
static const mc_type method_type = {
    .form = MC_FORM_WORD,
    .words = "OneShiftOnly adaptive sr_cg quartic|rescale|linemin descent|hybrid"};
enum { LINE_SEARCH_WORD = MC_UPDATE_RECONFIGURATION + 1 };

enum { ENERGY, REWEIGHTED_VARIANCE, UNREWEIGHTED_VARIANCE, COST_KINDS };
static const mc_type cost_type = {
    .form = MC_FORM_WORD, .words = "energy reweightedvariance unreweightedvariance|variance"};

static const mc_rule cost_rule = {
    .names = "cost",
    .attributes = MC_KEYS({.names = "name", .type = &cost_type, .required = true}),
    .content = &mc_non_negative_type,
};

static const mc_type excited_type = {
    .form = MC_FORM_WORD,
    .words = "no|false",
    .missing_words = "yes true",
    .missing_feature =
        "the targeting of excited states by their energy, for which mcrun has the parameter root"};
static const mc_type root_type = {.form = MC_FORM_NUMBER,
                                  .words = "auto",
                                  .whole = true,
                                  .most = MC_MOST_LOWER_STATES,
                                  .expected = "auto, or a whole number from 0 to 16"};
static const mc_rule stage_rule = {.names = "optimizer",
                                   .missing_feature = "the stages of the hybrid optimiser"};
static const mc_rule gradient_test_rule = {.names = "optimize",
                                           .missing_feature = "the test of parameter gradients"};

const mc_rule mc_optimiser_rule = {
    .names = "linear|linear_batch cslinear optimize|optimise|opt",
    .base = &mc_qmc_rule,
    .parameters = MC_KEYS(
        {.names = "timestep|time_step|tau", .type = &mc_vmc_timestep_type},
        {.names = "MinMethod", .type = &method_type},
        {.names = "minwalkers", .type = &mc_fraction_type},
        {.names = "beta", .type = &mc_fraction_type},
        {.names = "shift_i", .type = &mc_positive_type},
        {.names = "shift_s", .type = &mc_positive_type},
        {.names = "max_param_change|options_LMY_.max_param_change", .type = &mc_positive_type},
        {.names = "sr_tau", .type = &mc_positive_type},
        {.names = "sr_regularization", .type = &mc_non_negative_type},
        {.names = "sr_tolerance", .type = &mc_positive_type}, {.names = "root", .type = &root_type},
        {.names = "spin_squared", .type = &mc_spin_request_type},
        {.names = "vary", .type = &mc_text_type},
        {.names = "variational_subset", .type = &mc_text_type},
        {.names = "targetExcited|options_LMY_.targetExcited", .type = &excited_type},
        {.names = "freeze_parameters", .type = &mc_switch_type},
        {.names = "output_vp_override", .type = &mc_switch_type}),
    .inert_parameters =
        "maxWeight eigensolver max_its nstabilizers exp0 exp1 stabilizerscale stabilizermethod "
        "bigchange alloweddifference line_search nonlocalpp use_nonlocalpp_deriv GEVMethod "
        "GEVSplit usebuffer stepsize cgsteps eigcg opt_num_crowds max_relative_cost_change "
        "num_shifts cost_increase_tol target_shift_i options_LMY_.max_relative_cost_change "
        "options_LMY_.num_shifts options_LMY_.cost_increase_tol options_LMY_.target_shift_i "
        "opt_crowd_size dumpXML output_matrices_csv output_matrices_hdf omega store_samples "
        "filter_param filter_info deriv_threshold block_lm nblocks nolds nkept nsamp_comp "
        "options_LMY_.block_lm options_LMY_.nblocks options_LMY_.nolds options_LMY_.nkept "
        "options_LMY_.nsamp_comp variance_correctStr var_weight build_matrix spam "
        "lm_spam_inner_iter appro_degree chase_lowest chase_closest flavor hybrid Ramp_eta "
        "Ramp_num TJF_1Body_eta TJF_2Body_eta F_eta Gauss_eta CI_eta Orb_eta Stored_Vectors "
        "collection_step compute_step print_derivs",
    .children = MC_RULES(&cost_rule, &stage_rule, &gradient_test_rule),
};

/* As in QMCPACK, a <cost> replaces only the weight that it names, and without any the line searches
 * heed the variance a little while the other methods minimise the energy. */
static mc_status read_variance_share(const mc_reader *reader, const mc_element *qmc, double *share)
{
    double weights[COST_KINDS] = {[ENERGY] = 0.9, [REWEIGHTED_VARIANCE] = 0.1};
    MC_EACH_CHILD (cost, qmc, &cost_rule)
        weights[mc_get_word(cost, "name", ENERGY)] = cost->content.number;
    const mc_element *first = mc_child(qmc, &cost_rule);
    *share = mc_get_real(qmc, "beta", 0);
    if (*share > 0 || (!first && mc_get_word(qmc, "MinMethod", 0) != LINE_SEARCH_WORD))
        return MC_OK;
    const double variance = weights[REWEIGHTED_VARIANCE] + weights[UNREWEIGHTED_VARIANCE];
    if (first && weights[ENERGY] + variance == 0)
        return mc_fail_at(reader->err, first->origin,
                          "every weight of the cost is 0; expected a positive one");
    *share = variance / (weights[ENERGY] + variance);
    return MC_OK;
}

static mc_status read_vary(const mc_reader *reader, const mc_element *qmc, mc_optimiser_spec *spec)
{
    static const char SEPARATORS[] = " ,\t\r\n";
    const mc_field *list = mc_get(qmc, "vary");
    if (!list) return MC_OK;
    spec->subset_origin = list->origin;
    const char *word = list->text + strspn(list->text, SEPARATORS);
    do {
        const size_t length = strcspn(word, SEPARATORS);
        int part = 0;
        while (part < MC_VARY_PARTS && (strlen(MC_VARY_NAMES[part]) != length ||
                                        strncasecmp(word, MC_VARY_NAMES[part], length) != 0))
            part++;
        if (part == MC_VARY_PARTS)
            return mc_fail_at(reader->err, list->origin,
                              "vary has \"%.*s\"; expected any of jastrow, determinants, orbitals "
                              "and backflow",
                              length < 60 ? (int)length : 60, word);
        spec->vary |= 1U << part;
        word += length + strspn(word + length, SEPARATORS);
    } while (*word);
    return MC_OK;
}

const mc_section *mc_section_that_varies(const mc_job *job, unsigned part)
{
    for (int k = 0; k < job->section_count; k++)
        if (job->sections[k].optimiser.vary & part) return &job->sections[k];
    return NULL;
}

/* What the input does give is kept. */
static void choose_sampling(const mc_element *qmc, mc_section *section)
{
    section->optimiser.tunes_timestep = !mc_get(qmc, "timestep");
    section->optimiser.final_samples = section->samples;
    section->samples = FINAL_SAMPLES;
    section->blocks = FINAL_BLOCKS;
    section->warmup_steps = mc_get_int(qmc, "warmupsteps", AUTOMATIC_WARMUP_STEPS);
    section->substeps = mc_get_int(qmc, "substeps", AUTOMATIC_SUBSTEPS);
    if (!section->walkers_origin.file) section->total_walkers = MC_WALKERS_AUTO;
}

mc_status mc_read_optimiser(const mc_reader *reader, const mc_element *qmc, mc_section *section)
{
    const bool automatic = mc_names_have("optimize optimise opt", mc_get_text(qmc, "method", "")) &&
                           !mc_get_any(qmc, "blocks steps");
    const int word =
        mc_get_word(qmc, "MinMethod", automatic ? MC_UPDATE_ADAPTIVE : MC_UPDATE_ONE_SHIFT);
    const bool older = word >= LINE_SEARCH_WORD;
    const bool named_sr = word == MC_UPDATE_RECONFIGURATION && !automatic;
    const mc_field *subset = mc_get(qmc, "variational_subset");
    section->optimiser =
        (mc_optimiser_spec){.method = older ? MC_UPDATE_ADAPTIVE : (mc_update_method)word,
                            .older_name = older ? mc_get_text(qmc, "MinMethod", NULL) : NULL,
                            .automatic = automatic,
                            .least_fraction = mc_get_real(qmc, "minwalkers", automatic ? 0.1 : 0.3),
                            .largest_change = mc_get_real(qmc, "max_param_change", 2),
                            .shift_i = mc_get_real(qmc, "shift_i", 0.01),
                            .shift_s = mc_get_real(qmc, "shift_s", 1),
                            .sr_tau = mc_get_real(qmc, "sr_tau", named_sr ? 0.01 : 0.1),
                            .sr_regularization = mc_get_real(qmc, "sr_regularization", 0.01),
                            .sr_tolerance = mc_get_real(qmc, "sr_tolerance", 1e-6),
                            .frozen = mc_get_switch(qmc, "freeze_parameters", false),
                            .names_vp_file = mc_get_switch(qmc, "output_vp_override", true),
                            .subset = subset ? subset->text : NULL,
                            .subset_origin = subset ? subset->origin : qmc->origin};
    section->optimiser.has_root = mc_get(qmc, "root") && mc_get_word(qmc, "root", -1) != 0;
    if (section->optimiser.has_root) section->optimiser.root = mc_get_int(qmc, "root", 0);
    if (automatic) choose_sampling(qmc, section);
    MC_TRY(read_vary(reader, qmc, &section->optimiser));
    return read_variance_share(reader, qmc, &section->optimiser.variance_share);
}
