/* The fermion part D of the wave function, as a step sees it.
 * Only real numbers cross this interface, so the step is the same code for real and complex Psi. */
#pragma once
#include "cpu/orbitals/orbitals.h"
#include "cpu/stopwatch.h"

typedef struct mc_fermion mc_fermion; /* one thread's scratch, and the walker it is attached to */

typedef struct {
    const struct mc_fermion_ops *ops;
    const void *data;
    mc_cpu_orbitals *orbitals; /* [spins], within `data`; NULL for a part that has no `respond` */
    size_t table_bytes, state_bytes; /* the latter for each walker: a multiple of MC_ALIGNMENT */
} mc_fermion_tables;

/* Real parts of grad_i D / D and lap_i D / D. */
typedef struct {
    mc_real gradient[3], laplacian;
    mc_real phase_gradient2; /* |Im grad_i D / D|^2 */
    mc_real spin_gradient;   /* Re (dD / ds_i) / D, for spinors */
} mc_fermion_derivatives;

/* What makes up B in wavefunction/derivatives.h. */
typedef struct {
    double (*jastrow_gradients)[3]; /* [electrons] */
    const double *inverse_masses;   /* [spins] */
    int point_count;
    const mc_trial_point *points; /* by ascending electron */
    const mc_real *weights;       /* v_q without its determinant ratio */
} mc_one_electron_operator;

typedef struct mc_fermion_ops {
    mc_status (*build)(mc_fermion_tables *tables, const mc_model *model, mc_arena *arena,
                       mc_error *err);
    mc_status (*create)(const mc_fermion_tables *tables, int delay_rank, mc_isa isa,
                        mc_stopwatch *stopwatch, mc_arena *arena, mc_fermion **fermion,
                        mc_error *err);
    void (*attach)(mc_fermion *fermion, void *state);
    /* Returns the drift, as mc_engine_invert does. Any spins follow the positions. */
    double (*recompute)(mc_fermion *fermion, double (*positions)[3]);

    mc_fermion_derivatives (*derivatives)(const mc_fermion *fermion, int electron);

    /* A sweep proposes and then settles each electron in order. `propose` sets the move's
     * fermion_ratio2 and changes_sign, and D's share of its velocity. For spinors it reads
     * spin.to, and sets spin.velocity. */
    void (*propose)(mc_fermion *fermion, int electron, const double r[3], mc_proposal *move);
    void (*settle)(mc_fermion *fermion, int electron, bool accepted);
    /* Accepts a proposal that another for the same electron will follow. */
    void (*accept_first)(mc_fermion *fermion, int electron);

    /* Between sweeps: Re D'/D at each point. Reads the request's count, points and order.
     * Spinors fill its `components` instead. */
    void (*ratios)(mc_fermion *fermion, mc_ratio_request request);
    /* Between sweeps: moves any one electron, unless D' is zero or not finite. Sets the move as
     * `propose` does. */
    bool (*jump)(mc_fermion *fermion, int electron, const double r[3], mc_proposal *move);
    /* Between sweeps: ratios[i] is D'/D, real and imaginary parts, with electron i alone at r. */
    void (*each_ratio)(mc_fermion *fermion, const double r[3], double (*ratios)[2]);

    double (*log_amplitude)(const mc_fermion *fermion); /* ln|chi| */
    /* Sets O_p and E_p for the part's own parameters. NULL for a part that has none. */
    void (*differentiate)(mc_fermion *fermion, const mc_derivative_block *block,
                          const mc_one_electron_operator *energy, double *o, double *e);

    /* Between sweeps: a spin's vectors y_i, and the responses z_i to B
     * (wavefunction/derivatives.h). All are [electrons of the spin][stride of its orbitals], padded
     * with zeros. NULL for a part whose orbitals cannot be varied. */
    const mc_real *(*vectors)(const mc_fermion *fermion, int spin);
    void (*respond)(mc_fermion *fermion, mc_real *const operated[MC_SPINS],
                    mc_real *const responses[MC_SPINS]);
    /* Straight after `recompute`: ln (D / |chi|). */
    double _Complex (*log_determinants)(const mc_fermion *fermion);

    /* These three may be NULL. `derivatives` without the Laplacian, where that costs much more. */
    mc_fermion_derivatives (*gradient)(const mc_fermion *fermion, int electron);
    /* Moves all electrons, where that costs less than a `jump` for each. Returns ln (D' / D). */
    double _Complex (*jump_all)(mc_fermion *fermion, double (*positions)[3]);
    /* The model's parameters have changed. */
    void (*reload)(const mc_fermion_tables *tables);
} mc_fermion_ops;

/* One Slater determinant for each spin that has orbitals. */
extern const mc_fermion_ops MC_ISA_NAME(mc_slater_s), MC_ISA_NAME(mc_slater_d),
    MC_ISA_NAME(mc_slater_c), MC_ISA_NAME(mc_slater_z);

/* The same with backflow. */
extern const mc_fermion_ops MC_ISA_NAME(mc_backflow_part_s), MC_ISA_NAME(mc_backflow_part_d),
    MC_ISA_NAME(mc_backflow_part_c), MC_ISA_NAME(mc_backflow_part_z);

/* One determinant of spinors. It has no each_ratio. */
extern const mc_fermion_ops MC_ISA_NAME(mc_spinors_c), MC_ISA_NAME(mc_spinors_z);

/* The expansion of determinant/multideterminant.h. */
extern const mc_fermion_ops MC_ISA_NAME(mc_many_determinants_s),
    MC_ISA_NAME(mc_many_determinants_d), MC_ISA_NAME(mc_many_determinants_c),
    MC_ISA_NAME(mc_many_determinants_z);
