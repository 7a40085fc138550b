/* Lists of the types of cuda/jastrow/term.cuh. */
#pragma once
#include "cuda/model.cuh"

#include <type_traits>

inline namespace MC_PRECISION_NAMES
{

template <class... Terms>
struct mc_term_list {
    static_assert(sizeof...(Terms) <= mc_further_terms::PLACES);
    static_assert(((sizeof(Terms) <= mc_further_terms::BYTES) && ...));
    static_assert(((alignof(Terms) <= 8) && ...));

    /* A type that is derived from a term adds operations to it, and has its place. */
    template <class Term>
    static constexpr __host__ __device__ int place_of()
    {
        int place = 0;
        (void)((std::is_base_of_v<Terms, Term> || (place++, false)) || ...);
        return place;
    }

    /* The bits of mc_further_terms::present for some of the terms. */
    template <class... Some>
    static constexpr unsigned bits_of(mc_term_list<Some...>)
    {
        return (0U | ... | (1U << place_of<Some>()));
    }

    template <class Term>
    static __forceinline__ __host__ __device__ bool has(const mc_further_terms &terms)
    {
        return terms.present >> place_of<Term>() & 1;
    }

    template <class Term>
    static __forceinline__ __host__ __device__ const Term &get(const mc_further_terms &terms)
    {
        return *reinterpret_cast<const Term *>(terms.bytes[place_of<Term>()]);
    }

    /* Calls visit(term) on the host, for each that is present. */
    template <class Visit>
    static void for_each(const mc_further_terms &terms, Visit visit)
    {
        ((has<Terms>(terms) ? visit(get<Terms>(terms)) : void()), ...);
    }
};

/* Some parts of the list All. */
template <class All, class... Lists>
struct mc_term_lists {
    /* Whether one of them is just the model's terms. */
    static bool has(const mc_device_model &model)
    {
        return ((All::bits_of(Lists()) == model.terms.present) || ...);
    }

    /* Calls visit(list) for that one. */
    template <class Visit>
    static void visit(const mc_device_model &model, Visit visit)
    {
        ((All::bits_of(Lists()) == model.terms.present ? visit(Lists()) : void()), ...);
    }
};

} // namespace MC_PRECISION_NAMES
