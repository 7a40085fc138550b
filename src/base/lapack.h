/* BLAS and LAPACK. Those beyond cblas.h go by their Fortran symbols: matrices go column by column,
 * and each character argument adds a hidden length. */
#pragma once
#include <cblas.h>
#include <stddef.h>

/* A serial build of OpenBLAS shares its work space between callers, with no lock. So in a parallel
 * region every call beyond level 1 goes through this, which then lets in one thread at a time. */
#define MC_THREAD_SAFE(call)                                                                       \
    do {                                                                                           \
        mc_blas_enter();                                                                           \
        call;                                                                                      \
        mc_blas_leave();                                                                           \
    } while (0)
void mc_blas_enter(void);
void mc_blas_leave(void);

void dgesv_(const int *n, const int *count, double *a, const int *a_stride, int *pivots, double *b,
            const int *b_stride, int *info);
void dgetrf_(const int *rows, const int *columns, double *a, const int *stride, int *pivots,
             int *info);
void dgetrs_(const char *transposed, const int *n, const int *sides, const double *a,
             const int *stride, const int *pivots, double *b, const int *b_stride, int *info,
             size_t transposed_length);
void dpotrf_(const char *half, const int *n, double *a, const int *stride, int *info,
             size_t half_length);
void dpstrf_(const char *half, const int *n, double *a, const int *stride, int *pivots, int *rank,
             const double *tolerance, double *work, int *info, size_t half_length);
void dtrtri_(const char *half, const char *diagonal, const int *n, double *a, const int *stride,
             int *info, size_t half_length, size_t diagonal_length);
void dgeev_(const char *left_job, const char *right_job, const int *n, double *a, const int *stride,
            double *real, double *imaginary, double *left, const int *left_stride, double *right,
            const int *right_stride, double *work, const int *work_size, int *info,
            size_t left_length, size_t right_length);
void dsyev_(const char *job, const char *half, const int *n, double *a, const int *stride,
            double *values, double *work, const int *work_size, int *info, size_t job_length,
            size_t half_length);
void dsyevd_(const char *job, const char *half, const int *n, double *a, const int *stride,
             double *values, double *work, const int *work_size, int *indices,
             const int *index_count, int *info, size_t job_length, size_t half_length);
void dsygvd_(const int *kind, const char *job, const char *half, const int *n, double *a,
             const int *a_stride, double *b, const int *b_stride, double *values, double *work,
             const int *work_size, int *integers, const int *integer_count, int *info,
             size_t job_length, size_t half_length);
void zgeqrf_(const int *rows, const int *columns, double _Complex *a, const int *stride,
             double _Complex *tau, double _Complex *work, const int *work_size, int *info);
void zpotrf_(const char *half, const int *n, double _Complex *a, const int *stride, int *info,
             size_t half_length);

/* The routines of the scalar kind. */
#ifdef MC_KIND
#include "base/instruction_set.h"

#define MC_WIDE_OF_s d
#define MC_WIDE_OF_d d
#define MC_WIDE_OF_c z
#define MC_WIDE_OF_z z
#define MC_JOIN(letter, routine) letter##routine
#define MC_FORTRAN(letter, routine) MC_LINK_AS(MC_JOIN(letter, routine))

void mc_gemm(const char *form_a, const char *form_b, const int *m, const int *n, const int *k,
             const mc_value *alpha, const mc_value *a, const int *a_stride, const mc_value *b,
             const int *b_stride, const mc_value *beta, mc_value *c, const int *c_stride,
             size_t form_a_length, size_t form_b_length) MC_FORTRAN(MC_KIND, gemm_);

void mc_getrf(const int *m, const int *n, mc_wide *a, const int *stride, int *pivots, int *info)
    MC_FORTRAN(MC_NAME(MC_WIDE_OF), getrf_);

void mc_getri(const int *n, mc_wide *a, const int *stride, const int *pivots, mc_wide *workspace,
              const int *workspace_size, int *info) MC_FORTRAN(MC_NAME(MC_WIDE_OF), getri_);
#endif
