#include "job/sets/set_plan.h"

#include "formats/molecule.h"
#include "job/sets/member_launch.h"
#include "statistics/difference.h"
#include "statistics/timestep_check.h"

/* A step's cost goes as this power of the electrons, and the variance as the sum of the ions'
 * squared charges. The best shares are a flat minimum, so that is near enough; timings would make
 * a run unrepeatable. */
static const double COST_POWER = 1.5;

static void size_up(const mc_molecule *molecule, mc_member_plan *member, mc_set_extremes *extremes)
{
    double variance = 0;
    for (int a = 0; a < molecule->atom_count; a++) {
        const mc_molecule_species *species = &molecule->species[molecule->atoms[a].species];
        const double charge = mc_species_charge(species);
        double *hardest =
            mc_species_has_potential(species) ? &extremes->valence : &extremes->bare_charge;
        *hardest = fmax(*hardest, charge);
        variance += charge * charge;
    }
    member->electrons = molecule->electrons[0] + molecule->electrons[1];
    member->effort = sqrt(variance * pow(member->electrons, COST_POWER));
    if (member->electrons > extremes->electrons) extremes->electrons = member->electrons;
    extremes->has_anion |= mc_molecule_charge(molecule) < 0;
}

static mc_status read_quietly(const mc_set_plan *plan, int member, mc_arena *arena, mc_input *input,
                              mc_error *err)
{
    const mc_member_choice choice = {.member = &plan->spec->members[member],
                                     .extremes = plan->extremes};
    return mc_member_read(plan->input, &choice, arena, input, err);
}

static void survey_members(mc_set_plan *plan)
{
    mc_set_extremes extremes = {0};
    for (int m = 0; m < plan->spec->member_count; m++) {
        mc_part_outcome *outcome = &plan->outcomes[m];
        mc_arena scratch = {0};
        mc_input input;
        outcome->status = read_quietly(plan, m, &scratch, &input, &outcome->message);
        if (outcome->status == MC_OK)
            size_up(input.molecule, &plan->members[m], &extremes);
        else
            outcome->state = MC_OUTCOME_FAILED;
        mc_arena_release(&scratch);
    }
    if (plan->spec->quantity != MC_SET_TOTAL) plan->extremes = extremes;
}

mc_part_outcome mc_entry_outcome(const mc_set_plan *plan, const mc_entry *entry)
{
    mc_part_outcome worst = {.state = MC_OUTCOME_FINISHED};
    if (entry->fault) {
        worst.state = MC_OUTCOME_FAILED;
        worst.status = mc_fail(&worst.message, MC_BAD_INPUT, "%s", entry->fault);
    }
    for (int t = 0; t < entry->term_count && worst.state != MC_OUTCOME_FAILED; t++) {
        const int m = entry->members[t];
        const mc_part_outcome *own = &plan->outcomes[m];
        if (own->state == MC_OUTCOME_FINISHED) continue;
        if (own->state != MC_OUTCOME_PENDING || worst.state == MC_OUTCOME_FINISHED) worst = *own;
        if (own->state == MC_OUTCOME_FAILED)
            mc_fail(&worst.message, own->status, "%s (in g%03d, %s)", own->message.text, m,
                    plan->spec->members[m].formula.text);
    }
    return worst;
}

/* A member of several entries meets the strictest. */
static mc_status share_target(mc_set_plan *plan, const mc_entry *entry, mc_arena *arena,
                              mc_error *err)
{
    mc_difference_term *terms = NULL;
    double *shares = NULL;
    MC_TRY(MC_ALLOCATE(arena, terms, entry->term_count, err));
    MC_TRY(MC_ALLOCATE(arena, shares, entry->term_count, err));
    for (int t = 0; t < entry->term_count; t++)
        terms[t] = (mc_difference_term){entry->factors[t], plan->members[entry->members[t]].effort,
                                        INFINITY};
    mc_share_errors(entry->term_count, terms, 1, shares);
    for (int t = 0; t < entry->term_count; t++) {
        mc_member_plan *member = &plan->members[entry->members[t]];
        member->share = member->is_wanted ? fmin(member->share, shares[t]) : shares[t];
        if (entry->term_count == 1) member->share = 1;
        member->is_wanted = true;
        member->timesteps = MC_CHECKED_POINTS;
        member->last_share = member->share;
    }
    return MC_OK;
}

static mc_status find_list(mc_set_plan *plan, mc_error *err)
{
    const mc_section *first = plan->pattern.sections, *end = first + plan->pattern.section_count;
    while (first < end && first->extrapolation.count == 0) first++;
    if (first == end || plan->spec->quantity == MC_SET_TOTAL) return MC_OK;
    plan->list = first;
    if (first + first->extrapolation.count == end) return MC_OK;
    return mc_fail_at(err, first->origin,
                      "another section follows this limit at zero time step; with fragments, "
                      "expected it to be the last, since the difference is taken there");
}

/* A difference shares its target out among its members, which would tighten that of the forces. */
static mc_status check_targets(const mc_set_plan *plan, mc_error *err)
{
    for (int k = 0; plan->spec->quantity != MC_SET_TOTAL && k < plan->pattern.section_count; k++)
        if (plan->pattern.sections[k].force_target.ratio > 0)
            return mc_fail_at(err, plan->pattern.sections[k].origin,
                              "target_force_error cannot go with fragments, whose target is their "
                              "difference's; expected a target_error, and <estimator "
                              "type=\"forces\"/> for the forces");
    return MC_OK;
}

mc_status mc_set_plan_make(const mc_input *input, mc_arena *arena, mc_set_plan *plan, mc_error *err)
{
    const mc_set_spec *spec = input->set;
    *plan = (mc_set_plan){.input = input, .spec = spec};
    MC_TRY(MC_ALLOCATE(arena, plan->members, spec->member_count, err));
    MC_TRY(MC_ALLOCATE(arena, plan->outcomes, spec->member_count, err));
    survey_members(plan);
    const mc_entry *sound = NULL;
    for (const mc_entry *entry = spec->entries; entry < spec->entries + spec->entry_count;
         entry++) {
        if (mc_entry_outcome(plan, entry).state == MC_OUTCOME_FAILED) continue;
        MC_TRY(share_target(plan, entry, arena, err));
        if (!sound) sound = entry;
    }
    if (!sound) {
        const mc_part_outcome first = mc_entry_outcome(plan, spec->entries);
        *err = first.message;
        return first.status;
    }
    mc_input typical;
    MC_TRY(read_quietly(plan, sound->members[0], arena, &typical, err));
    plan->pattern = typical.job;
    MC_TRY(check_targets(plan, err));
    return find_list(plan, err);
}

/* A member's own limit is a plain parabola, and nothing rests on it. */
static void fit_to_difference(const mc_set_plan *plan, const mc_member_plan *member, mc_job *job)
{
    const int first = (int)(plan->list - plan->pattern.sections);
    if (mc_set_is_steered(plan)) job->section_count = first + member->timesteps;
    for (int k = first; k < job->section_count; k++) {
        mc_extrapolation *list = &job->sections[k].extrapolation;
        list->in_difference = true;
        if (!list->checked) continue;
        list->checked = false;
        list->order = MC_QUADRATIC;
        list->count = member->timesteps;
        if (k + 1 == job->section_count)
            job->sections[k].target_error =
                member->last_share * plan->list->extrapolation.target_error;
    }
}

mc_status mc_set_member_input(const mc_set_plan *plan, int member, mc_arena *arena, mc_input *input,
                              mc_error *err)
{
    const mc_member_plan *own = &plan->members[member];
    mc_job *job = &input->job;
    MC_TRY(read_quietly(plan, member, arena, input, err));
    job->has_seed = true;
    job->seed = mc_seed_of_part(plan->seed, member);
    for (int k = 0; k < job->section_count; k++) {
        job->sections[k].target_error *= own->share;
        job->sections[k].extrapolation.target_error *= own->share;
    }
    if (plan->list) fit_to_difference(plan, own, job);
    return MC_OK;
}
