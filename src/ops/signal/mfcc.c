/* Mfcc: the cosine transform of the logarithms of a power spectrum's mel bands. */
#include <inttypes.h>
#include <math.h>

#include "op/op.h"

#define QUIETEST_BAND 1e-12

/* Bands are triangles that overlap by half, so a bin lies on the falling side of one and the rising side of the next.
 */
typedef struct mel_bin {
    size_t rising_band;
    double falling_weight;
} mel_bin;

typedef struct filterbank {
    size_t bands, coefficients;
    double lowest_hz, highest_hz;
    double *cosines; /* [bands, coefficients] */

    /* These depend on the sample rate. */
    size_t first_bin, end_bin;
    mel_bin *bins;
} filterbank;

static TF_Code mfcc_shape(tfc_infer *c) {
    tfc_shape spectrogram;
    TFC_TRY(tfc_input_with_rank(c, 0, 3, &spectrogram));
    TFC_TRY(tfc_require_rank(c, 1, 0));
    int64_t coefficients = tfc_attr_int(c->attrs, "dct_coefficient_count");
    int64_t bands = tfc_attr_int(c->attrs, "filterbank_channel_count");
    if (coefficients < 1 || coefficients > bands || bands >= INT32_MAX)
        return tfc_invalid(c, "dct_coefficient_count must be between 1 and filterbank_channel_count, an int32");
    return tfc_set_output_shape(c, 0, TFC_SHAPE(spectrogram.dims[0], spectrogram.dims[1], coefficients));
}

static double mel_of(double hz) {
    return 1127 * log1p(hz / 700);
}

static TF_Code map_bins(filterbank *f, size_t bin_count, int64_t sample_rate, tfc_region *region, TF_Status *status) {
    if (sample_rate <= 0)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "sample_rate must be positive, but is %" PRId64, sample_rate);
    if (!(f->bins = tfc_region_new(region, mel_bin, bin_count)))
        return tfc_out_of_memory(status);
    double hz_per_bin = 0.5 * (double)sample_rate / (double)(bin_count - 1);
    f->first_bin = (size_t)fmin(1.5 + f->lowest_hz / hz_per_bin, (double)bin_count);
    f->end_bin = (size_t)fmin(f->highest_hz / hz_per_bin, (double)bin_count) + 1;
    double lowest = mel_of(f->lowest_hz), spacing = (mel_of(f->highest_hz) - lowest) / (double)(f->bands + 1);
    for (size_t i = f->first_bin, band = 0; i < TFC_MIN(f->end_bin, bin_count); i++) {
        double mel = mel_of((double)i * hz_per_bin);
        while (band < f->bands && lowest + spacing * (double)(band + 1) < mel)
            band++;
        f->bins[i] = (mel_bin){band, (lowest + spacing * (double)(band + 1) - mel) / spacing};
    }
    return TF_OK;
}

static TF_Code mfcc_prepare(tfc_infer *c) {
    filterbank *f = tfc_new_state(c, sizeof *f);
    if (!f)
        return tfc_out_of_memory(c->status);
    f->bands = (size_t)tfc_attr_int(c->attrs, "filterbank_channel_count");
    f->coefficients = (size_t)tfc_attr_int(c->attrs, "dct_coefficient_count");
    f->lowest_hz = tfc_attr_float(c->attrs, "lower_frequency_limit");
    f->highest_hz = tfc_attr_float(c->attrs, "upper_frequency_limit");
    if (!(f->lowest_hz >= 0 && f->highest_hz > f->lowest_hz))
        return tfc_invalid(c, "lower_frequency_limit must be at least 0, and below upper_frequency_limit");
    int64_t bin_count = tfc_input_shape(c, 0).dims[2];
    if (bin_count < 2)
        return tfc_invalid(c, "the spectrogram must have at least 2 bins");
    size_t cosine_count;
    if (!tfc_checked_mul(f->coefficients, f->bands, &cosine_count) ||
        !(f->cosines = tfc_region_new(c->region, double, cosine_count)))
        return tfc_out_of_memory(c->status);
    double bands = (double)f->bands;
    for (size_t i = 0; i < f->coefficients; i++)
        for (size_t j = 0; j < f->bands; j++)
            f->cosines[j * f->coefficients + i] = sqrt(2 / bands) * cos((double)i * M_PI / bands * ((double)j + 0.5));

    /* The rate usually comes out of DecodeWav. Asking for it would plan all of the above again on each run. */
    const tfc_tensor *rate = tfc_input_constant(c, 1);
    return rate ? map_bins(f, (size_t)bin_count, tfc_tensor_int(rate, 0), c->region, c->status) : TF_OK;
}

/* `bands` has a spare element at either end. */
static void sum_bands(const filterbank *f, const float *powers, double *bands) {
    memset(bands, 0, (f->bands + 2) * sizeof *bands);
    for (size_t i = f->first_bin; i < f->end_bin;) {
        size_t band = f->bins[i].rising_band;
        double total = 0, falling = 0;
        for (; i < f->end_bin && f->bins[i].rising_band == band; i++) {
            double magnitude = sqrt((double)powers[i]);
            total += magnitude;
            falling += magnitude * f->bins[i].falling_weight;
        }
        bands[band] += falling;
        bands[band + 1] += total - falling;
    }
}

static void transform_bands(const filterbank *f, const double *bands, double *restrict coefficients) {
    memset(coefficients, 0, f->coefficients * sizeof *coefficients);
    for (size_t j = 0; j < f->bands; j++) {
        double level = log(bands[j] < QUIETEST_BAND ? QUIETEST_BAND : bands[j]);
        for (size_t i = 0; i < f->coefficients; i++)
            coefficients[i] += f->cosines[j * f->coefficients + i] * level;
    }
}

static TF_Code mfcc_run(const tfc_call *k) {
    filterbank f = *(const filterbank *)k->state;
    size_t bin_count = (size_t)k->in[0]->shape.dims[2];
    if (!f.bins)
        TFC_TRY(map_bins(&f, bin_count, tfc_tensor_int(k->in[1], 0), k->scratch, k->status));
    if (f.end_bin > bin_count) { /* TensorFlow's answer when the bands reach past the last bin. */
        tfc_clear_elements(TF_FLOAT, k->out[0]->data, k->out[0]->count);
        return TF_OK;
    }
    double *bands = tfc_scratch(k, f.bands + 2, sizeof *bands),
           *coefficients = tfc_scratch(k, f.coefficients, sizeof *coefficients);
    if (!bands || !coefficients)
        return TF_RESOURCE_EXHAUSTED;
    for (size_t frame = 0; frame < k->in[0]->count / bin_count; frame++) {
        sum_bands(&f, tfc_tensor_at(k->in[0], frame * bin_count), bands);
        transform_bands(&f, bands + 1, coefficients);
        tfc_convert(f.coefficients, TF_DOUBLE, coefficients, TF_FLOAT,
                    tfc_tensor_at(k->out[0], frame * f.coefficients));
    }
    return TF_OK;
}

const tfc_op tfc_op_Mfcc = {.flags = TFC_OP_PURE, .shape = mfcc_shape, .prepare = mfcc_prepare, .run = mfcc_run};
