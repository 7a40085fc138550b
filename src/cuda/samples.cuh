/* The optimiser's sample matrix Z on the device, and its products (walkers/crowd.h). Vectors and
 * results are on the host, and are ready after the queue's next wait. */
#pragma once
#include "cuda/queue.cuh"

class mc_sample_matrix
{
  public:
    int rows = 0;

    /* What `create` takes. */
    static size_t bytes_for(int capacity, int parameters);
    void create(mc_queue &queue, int capacity, int parameters);

    double *row(size_t index) const
    {
        return z + index * width;
    }

    void times(mc_queue &queue, int columns, const double *v, double *out) const;
    void transposed_times(mc_queue &queue, int columns, const double *v, double *out) const;
    void moments(mc_queue &queue, int count, const double *centre, const double *energies,
                 const double *weights, double *out);
    void moments_times(mc_queue &queue, const double *centre, const double *energies,
                       const double *weights, int blocks, const double *v, double *out);
    void squares(mc_queue &queue, int first, double *out) const;

  private:
    int width = 0, most_rows = 0;
    double *z = nullptr, *by_row[2] = {}, *by_column = nullptr;
    /* Made on first use. */
    double *chunk = nullptr, *gram = nullptr;
    int gram_count = 0;
    double *products = nullptr, *slabs = nullptr;

    void send_centring(mc_queue &queue, int count, const double *centre, const double *energies,
                       const double *weights) const;
};
