/* A GELU that is only as accurate as a graph of 16-bit ops needs. Its relative error is below 5e-5 for a positive x.
 * For others it is below 1.5e-4 (1 + x^2) as far as -4.6, where halves have few digits left, and 7e-4 (1 + x^2) beyond.
 * Such a graph errs several times as much when it rounds x / sqrt 2 and the error function. */
#pragma once

#include "kernels/vec/math.h"

#ifdef TFC_VEC_AVX512

/* The normal distribution function is a cubic around each multiple of 3/8 from -7.5 to 4.125. Each is a minimax fit,
 * but the last is 1. The few numbers that are lower take the accurate way. */
VEC_INLINE vf32 vf32_rough_gelu(vf32 x) {
    /* Highest power first. The multiples count modulo 32. */
    static const float cubics[4][32] = {
        {-0.0660383999F,  -0.0530719012F,  -0.0221218094F,  0.00902788993F,  0.0266584009F,   0.0286700744F,
         0.0214688834F,   0.0125442762F,   0.0059678792F,   0.00236067944F,  0.00078580936F,  0,
         2.01151964e-12F, 2.83996316e-11F, 3.4613637e-10F,  3.63931063e-09F, 3.29804273e-08F, 2.57339508e-07F,
         1.72668069e-06F, 9.94656966e-06F, 4.90902421e-05F, 0.000207015881F, 0.000743212062F, 0.00225993688F,
         0.00577658415F,  0.0122647276F,   0.021186471F,    0.0285565853F,   0.0268789325F,   0.0095917508F,
         -0.0214313548F,  -0.0525983237F},
        {1.30837782e-06F, -0.00943344086F, -0.0623461865F,  -0.149043277F,   -0.216886312F,   -0.225852162F,
         -0.180837542F,   -0.115677446F,   -0.0604761466F,  -0.0262211002F,  -0.00952313934F, 0,
         4.62941456e-11F, 6.22140228e-10F, 7.20011339e-09F, 7.16917441e-08F, 6.13466909e-07F, 4.50530524e-06F,
         2.83508889e-05F, 0.00015256679F,  0.000700389035F, 0.00273439474F,  0.00904268585F,  0.025198387F,
         0.0587497689F,   0.113469616F,    0.178925067F,    0.225210592F,    0.217880026F,    0.150950998F,
         0.063904807F,    0.0099696843F},
        {0.398938179F,    0.40132013F,     0.431991488F,    0.512951493F,    0.600236356F,    0.613354146F,
         0.519450128F,    0.360716432F,    0.206155285F,    0.0976642519F,   0.0386245921F,   0,
         3.55221214e-10F, 4.54422322e-09F, 4.99413062e-08F, 4.70967649e-07F, 3.80589381e-06F, 2.63119618e-05F,
         0.000155326328F, 0.000781143026F, 0.0033373381F,   0.0120720845F,   0.0368193723F,   0.0942061171F,
         0.200966984F,    0.354911417F,    0.515140533F,    0.612148166F,    0.601723075F,    0.515088022F,
         0.43314603F,     0.40151F},
        {0.5F,
         0.499797434F,
         0.493777841F,
         0.468411118F,
         0.430859417F,
         0.424589276F,
         0.489959776F,
         0.618978143F,
         0.763337314F,
         0.877936602F,
         0.947549462F,
         1,
         9.08754905e-10F,
         1.1067061e-08F,
         1.15509138e-07F,
         1.03179957e-06F,
         7.87530826e-06F,
         5.12642619e-05F,
         0.000283973786F,
         0.00133515382F,
         0.00531188305F,
         0.0178187583F,
         0.0501910336F,
         0.118168712F,
         0.231470272F,
         0.375940681F,
         0.506808817F,
         0.574656963F,
         0.569879115F,
         0.532380819F,
         0.506502509F,
         0.500223279F}};
    const vf32 bounded = vf32_min(vf32_splat(4.125F), x);
    const __m512i piece = (__m512i)vf32_fma(bounded, vf32_splat(8.0F / 3), vf32_splat(VF32_ROUNDER));
    vf32 sum = vf32_zero();
    VEC_UNROLL
    for (size_t i = 0; i < 4; i++) {
        const vf32 coefficient = _mm512_permutex2var_ps(vf32_load(cubics[i]), piece, vf32_load(cubics[i] + VF32_LANES));
        sum = i == 0 ? coefficient : vf32_fma(sum, bounded, coefficient);
    }
    const vmask is_low = vf32_less(x, vf32_splat(-7.68F));
    return __builtin_expect(vmask_any(is_low), 0) ? vf32_select(is_low, vf32_gelu(x), x * sum) : x * sum;
}

#else

/* Narrower vectors hold too little of a table. */
VEC_INLINE vf32 vf32_rough_gelu(vf32 x) {
    return vf32_gelu(x);
}

#endif
