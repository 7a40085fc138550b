#include "orbitals/twists/twist.h"

#include "formats/bands/espresso_run.h"

#include <stdio.h>
#include <string.h>

/* Squared distances within which two twists of the file are one, and the input's is the file's. */
static const double SAME_TWIST = 1e-6, MATCHING_TWIST = 1e-5;

typedef struct {
    int count;
    double (*twists)[3]; /* in order of first appearance */
    int *of_kpoint;
} twist_list;

double mc_tiling_cells(const int tiling[3][3])
{
    double determinant = 0;
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        determinant += tiling[0][a] *
                       ((double)tiling[1][b] * tiling[2][c] - (double)tiling[1][c] * tiling[2][b]);
    }
    return fabs(determinant);
}

/* The index of the first twist near this one, or the list's length. */
static int find_twist(const twist_list *list, const double twist[3], double squared_tolerance)
{
    for (int t = 0; t < list->count; t++) {
        double apart[3];
        for (int a = 0; a < 3; a++) {
            apart[a] = twist[a] - list->twists[t][a];
            apart[a] -= rint(apart[a]);
        }
        if (mc_dot(apart, apart) < squared_tolerance) return t;
    }
    return list->count;
}

static mc_status list_twists(const int tiling[3][3], const mc_band_file *file, mc_arena *arena,
                             twist_list *list, mc_error *err)
{
    MC_TRY(MC_ALLOCATE(arena, list->twists, file->kpoint_count, err));
    MC_TRY(MC_ALLOCATE(arena, list->of_kpoint, file->kpoint_count, err));
    for (int k = 0; k < file->kpoint_count; k++) {
        double *twist = list->twists[list->count];
        for (int a = 0; a < 3; a++) {
            const double row[3] = {tiling[a][0], tiling[a][1], tiling[a][2]};
            twist[a] = mc_dot(row, file->kpoints[k]);
            twist[a] -= round(twist[a] - 1e-6);
        }
        list->of_kpoint[k] = find_twist(list, twist, SAME_TWIST);
        if (list->of_kpoint[k] == list->count) list->count++;
    }
    return MC_OK;
}

static mc_status refuse_twist(const mc_spline_spec *spec, const mc_band_file *file,
                              const twist_list *list, mc_error *err)
{
    enum { SHOWN = 8 };
    char known[SHOWN * 64] = "";
    for (int t = 0; t < list->count && t < SHOWN; t++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%.6g %.6g %.6g",
                 t ? ", " : "", list->twists[t][0], list->twists[t][1], list->twists[t][2]);
    const char *more = list->count > SHOWN ? ", ..." : "";
    if (spec->by_index)
        return mc_band_file_refuse(file, err, "twistnum is %d; expected 0 to %d, for %s%s",
                                   spec->twist_index, list->count - 1, known, more);
    return mc_band_file_refuse(file, err,
                               "there is no twist %g %g %g; with this tilematrix the file has %s%s",
                               spec->twist[0], spec->twist[1], spec->twist[2], known, more);
}

static mc_status check_kpoints(const mc_spline_spec *spec, const mc_band_file *file,
                               const mc_twist *twist, mc_error *err)
{
    if (twist->count != mc_tiling_cells(spec->tiling))
        return mc_band_file_refuse(
            file, err,
            "twist %g %g %g has %d k-points; expected %.0f, one for each cell of "
            "the tilematrix. A k-point grid reduced by symmetry is not enough",
            twist->reduced[0], twist->reduced[1], twist->reduced[2], twist->count,
            mc_tiling_cells(spec->tiling));
    for (int i = 0; i < twist->count; i++)
        for (int j = 0; j < i; j++)
            if (mc_kpoints_cancel(file->kpoints[twist->kpoints[i]], -1,
                                  file->kpoints[twist->kpoints[j]]))
                return mc_band_file_refuse(
                    file, err, "k-points %d and %d are the same, so their orbitals repeat",
                    twist->kpoints[j], twist->kpoints[i]);
    return MC_OK;
}

mc_status mc_twist_choose(const mc_orbital_spec *spec, const mc_band_file *file, mc_arena *arena,
                          mc_twist *twist, mc_error *err)
{
    const mc_spline_spec *spline = &spec->spline;
    if (mc_tiling_cells(spline->tiling) == 0)
        return mc_fail_at(err, spec->collection_origin,
                          "the tilematrix is singular; expected three independent rows");
    twist_list list = {0};
    MC_TRY(list_twists(spline->tiling, file, arena, &list, err));
    const int index =
        spline->by_index ? spline->twist_index : find_twist(&list, spline->twist, MATCHING_TWIST);
    if (index < 0 || index >= list.count) return refuse_twist(spline, file, &list, err);

    *twist = (mc_twist){.index = index};
    memcpy(twist->reduced, list.twists[index], sizeof twist->reduced);
    twist->is_real = mc_kpoints_cancel(twist->reduced, 1, twist->reduced);
    MC_TRY(MC_ALLOCATE(arena, twist->kpoints, file->kpoint_count, err));
    for (int k = 0; k < file->kpoint_count; k++)
        if (list.of_kpoint[k] == index) twist->kpoints[twist->count++] = k;
    return check_kpoints(spline, file, twist, err);
}

/* Sets the rows of `turned` to the images of the supercell's vectors. Each must be a whole
 * combination of those vectors, whose coefficients are ratios of determinants. */
static bool keeps_supercell(const mc_symmetry *operation, const int tiling[3][3],
                            double turned[3][3])
{
    for (int a = 0; a < 3; a++) {
        int image[3];
        for (int x = 0; x < 3; x++) {
            const int *row = operation->rotation[x];
            turned[a][x] = image[x] =
                row[0] * tiling[a][0] + row[1] * tiling[a][1] + row[2] * tiling[a][2];
        }
        for (int b = 0; b < 3; b++) {
            int replaced[3][3];
            memcpy(replaced, tiling, sizeof replaced);
            memcpy(replaced[b], image, sizeof image);
            if (fmod(mc_tiling_cells((const int(*)[3])replaced), mc_tiling_cells(tiling)) != 0)
                return false;
        }
    }
    return true;
}

static void merge_twists(const int tiling[3][3], const mc_band_file *file, const twist_list *list,
                         double *weights)
{
    for (int s = 0; s < file->espresso->symmetry_count; s++) {
        double turned[3][3];
        if (file->espresso->is_broken[s] ||
            !keeps_supercell(&file->espresso->symmetries[s], tiling, turned))
            continue;
        for (int k = 0; k < file->kpoint_count; k++)
            for (int sign = -1, t = list->of_kpoint[k]; sign <= 1 && weights[t] > 0; sign += 2) {
                double image[3];
                for (int a = 0; a < 3; a++) image[a] = sign * mc_dot(turned[a], file->kpoints[k]);
                const int same = find_twist(list, image, SAME_TWIST);
                if (same >= t || !(weights[same] > 0)) continue;
                weights[same] += weights[t];
                weights[t] = 0;
            }
    }
}

mc_status mc_twist_weights(const mc_orbital_spec *spec, const mc_band_file *file, bool merge,
                           mc_arena *arena, int *count, double **weights, mc_error *err)
{
    twist_list list = {0};
    MC_TRY(list_twists(spec->spline.tiling, file, arena, &list, err));
    *count = list.count;
    MC_TRY(MC_ALLOCATE(arena, *weights, list.count, err));
    for (int k = 0; k < file->kpoint_count; k++) (*weights)[list.of_kpoint[k]] += file->weights[k];
    if (merge && file->espresso) merge_twists(spec->spline.tiling, file, &list, *weights);
    return MC_OK;
}
