/* The update rules, for one type. In each, `g` is the gradient and `s` the settings. */
#if T_KIND == TFC_FLOATS || T_BITS == 128

#if T_KIND == TFC_FLOATS
#define RULE(name) static void TYPED(name)(const tfc_update *u, const void *restrict settings)
#else
#define RULE(name) TFC_COLD static void TYPED(name)(const tfc_update *u, const void *restrict settings)
#endif

/* The most used rules have a float loop for each instruction set. */
#if T_BITS == 32
#define WIDE_RULE(name) TFC_VECTORIZED(TYPED(name), (const tfc_update *u, const void *restrict settings), (u, settings))
#else
#define WIDE_RULE RULE
#endif

/* A moving average that keeps the share `decay` of its past. */
static inline T TYPED(average)(T past, T x, T decay) {
    return past + (x - past) * (1 - decay);
}

/* The same average in the form that some of TensorFlow's rules have, in which an infinite past stays so. */
static inline T TYPED(blend)(T past, T x, T decay) {
    return past * decay + x * (1 - decay);
}

static inline T TYPED(adam_rate)(const T *s) {
    return s[TFC_LR] * MATH(sqrt)(1 - s[TFC_BETA2_POWER]) / (1 - s[TFC_BETA1_POWER]);
}

WIDE_RULE(gradient_descent) {
    T *x = u->variables[0];
    const T *g = u->gradient, *s = settings;
    EACH_ELEMENT(i, u)
    x[i] -= s[TFC_ALPHA] * g[i];
}

RULE(momentum) {
    T *x = u->variables[0], *velocity = u->variables[1];
    const T *g = u->gradient, *s = settings;
    const T looks_ahead = s[TFC_USE_NESTEROV];
    EACH_ELEMENT(i, u) {
        velocity[i] = velocity[i] * s[TFC_MOMENTUM] + g[i];
        x[i] -= s[TFC_LR] * (looks_ahead != 0 ? g[i] + velocity[i] * s[TFC_MOMENTUM] : velocity[i]);
    }
}

WIDE_RULE(keras_momentum) {
    T *x = u->variables[0], *velocity = u->variables[1];
    const T *g = u->gradient, *s = settings;
    const T looks_ahead = s[TFC_USE_NESTEROV];
    EACH_ELEMENT(i, u) {
        velocity[i] = velocity[i] * s[TFC_MOMENTUM] - g[i] * s[TFC_LR];
        x[i] += looks_ahead != 0 ? velocity[i] * s[TFC_MOMENTUM] - g[i] * s[TFC_LR] : velocity[i];
    }
}

RULE(adagrad) {
    T *x = u->variables[0], *squares = u->variables[1];
    const T *g = u->gradient, *s = settings;
    const T updates = s[TFC_UPDATE_SLOTS];
    EACH_ELEMENT(i, u) {
        const T raised = squares[i] + g[i] * g[i];
        squares[i] = updates != 0 ? raised : squares[i];
        x[i] -= g[i] * s[TFC_LR] / (MATH(sqrt)(squares[i]) + s[TFC_EPSILON]);
    }
}

RULE(adadelta) {
    T *x = u->variables[0], *square = u->variables[1], *step_square = u->variables[2];
    const T *g = u->gradient, *s = settings;
    EACH_ELEMENT(i, u) {
        square[i] = TYPED(blend)(square[i], g[i] * g[i], s[TFC_RHO]);
        T step = MATH(sqrt)(step_square[i] + s[TFC_EPSILON]) / MATH(sqrt)(square[i] + s[TFC_EPSILON]) * g[i];
        x[i] -= step * s[TFC_LR];
        step_square[i] = TYPED(blend)(step_square[i], step * step, s[TFC_RHO]);
    }
}

RULE(rms_prop) {
    T *x = u->variables[0], *square = u->variables[1], *velocity = u->variables[2];
    const T *g = u->gradient, *s = settings;
    EACH_ELEMENT(i, u) {
        square[i] = TYPED(average)(square[i], g[i] * g[i], s[TFC_RHO]);
        velocity[i] = velocity[i] * s[TFC_MOMENTUM] + g[i] * s[TFC_LR] / MATH(sqrt)(square[i] + s[TFC_EPSILON]);
        x[i] -= velocity[i];
    }
}

RULE(centered_rms_prop) {
    T *x = u->variables[0], *mean = u->variables[1], *square = u->variables[2], *velocity = u->variables[3];
    const T *g = u->gradient, *s = settings;
    EACH_ELEMENT(i, u) {
        square[i] = TYPED(average)(square[i], g[i] * g[i], s[TFC_RHO]);
        mean[i] = TYPED(average)(mean[i], g[i], s[TFC_RHO]);
        T variance = square[i] - mean[i] * mean[i];
        velocity[i] = velocity[i] * s[TFC_MOMENTUM] + g[i] * s[TFC_LR] / MATH(sqrt)(variance + s[TFC_EPSILON]);
        x[i] -= velocity[i];
    }
}

WIDE_RULE(adam) {
    T *x = u->variables[0], *mean = u->variables[1], *square = u->variables[2];
    const T *g = u->gradient, *s = settings;
    const T looks_ahead = s[TFC_USE_NESTEROV];
    const T rate = TYPED(adam_rate)(s);
    EACH_ELEMENT(i, u) {
        mean[i] = TYPED(average)(mean[i], g[i], s[TFC_BETA1]);
        square[i] = TYPED(average)(square[i], g[i] * g[i], s[TFC_BETA2]);
        T direction = looks_ahead != 0 ? TYPED(average)(mean[i], g[i], s[TFC_BETA1]) : mean[i];
        x[i] -= direction * rate / (MATH(sqrt)(square[i]) + s[TFC_EPSILON]);
    }
}

#if T_KIND == TFC_FLOATS

/* Zero and NaN are their own signs. */
static inline T TYPED(sign)(T x) {
    const T unless_positive = x < 0 ? -1 : x;
    return x > 0 ? 1 : unless_positive;
}

/* As in TensorFlow, a peak that is NaN stays so, and a NaN that comes later is passed over. */
static inline T TYPED(higher_peak)(T peak, T x) {
    return x > peak ? x : peak;
}

/* Moves x toward zero by `amount`, but not past it. */
static inline T TYPED(shrink)(T x, T amount) {
    const T limit = amount > 0 ? amount : 0, below = x < limit ? x : limit;
    return x - (below > -limit ? below : -limit);
}

/* A step of gradient descent under L1 and L2 penalties. */
static inline T TYPED(proximal_step)(T x, T g, T rate, const T *s) {
    return TYPED(shrink)(x - g * rate, rate * s[TFC_L1]) / (1 + rate * s[TFC_L2]);
}

TFC_VECTORIZED_IF(T_BITS == 32, TYPED(raise), (const tfc_update *u, const T *x, T exponent, T *powers),
                  (u, x, exponent, powers)) {
    if (exponent == (T)0.5)
        EACH_ELEMENT(i, u) powers[i] = MATH(sqrt)(x[i]);
    else
        EACH_ELEMENT(i, u) powers[i] = MATH(pow)(x[i], exponent);
}

RULE(amsgrad) {
    T *x = u->variables[0], *mean = u->variables[1], *square = u->variables[2], *peak = u->variables[3];
    const T *g = u->gradient, *s = settings;
    const T rate = TYPED(adam_rate)(s);
    EACH_ELEMENT(i, u) {
        mean[i] = TYPED(average)(mean[i], g[i], s[TFC_BETA1]);
        square[i] = TYPED(average)(square[i], g[i] * g[i], s[TFC_BETA2]);
        peak[i] = TYPED(higher_peak)(peak[i], square[i]);
        x[i] -= mean[i] * rate / (MATH(sqrt)(peak[i]) + s[TFC_EPSILON]);
    }
}

RULE(ada_max) {
    T *x = u->variables[0], *mean = u->variables[1], *peak = u->variables[2];
    const T *g = u->gradient, *s = settings;
    const T rate = s[TFC_LR] / (1 - s[TFC_BETA1_POWER]);
    EACH_ELEMENT(i, u) {
        mean[i] = TYPED(average)(mean[i], g[i], s[TFC_BETA1]);
        peak[i] = TYPED(higher_peak)(peak[i] * s[TFC_BETA2], MATH(fabs)(g[i]));
        x[i] -= rate * (mean[i] / (peak[i] + s[TFC_EPSILON]));
    }
}

RULE(proximal_descent) {
    T *x = u->variables[0];
    const T *g = u->gradient, *s = settings;
    EACH_ELEMENT(i, u)
    x[i] = TYPED(proximal_step)(x[i], g[i], s[TFC_ALPHA], s);
}

RULE(proximal_adagrad) {
    T *x = u->variables[0], *squares = u->variables[1];
    const T *g = u->gradient, *s = settings;
    EACH_ELEMENT(i, u) {
        squares[i] += g[i] * g[i];
        x[i] = TYPED(proximal_step)(x[i], g[i], s[TFC_LR] / MATH(sqrt)(squares[i]), s);
    }
}

RULE(adagrad_da) {
    T *x = u->variables[0], *sum = u->variables[1], *squares = u->variables[2];
    const T *g = u->gradient, *s = settings;
    const T l1 = s[TFC_L1] * s[TFC_GLOBAL_STEP], l2 = s[TFC_L2] * s[TFC_GLOBAL_STEP];
    EACH_ELEMENT(i, u) {
        sum[i] += g[i];
        squares[i] += g[i] * g[i];
        x[i] = -s[TFC_LR] * TYPED(shrink)(sum[i], l1) / (l2 * s[TFC_LR] + MATH(sqrt)(squares[i]));
    }
}

WIDE_RULE(ftrl) {
    T *x = u->variables[0], *squares = u->variables[1], *linear = u->variables[2];
    const T *g = u->gradient, *s = settings;
    const bool multiplies = s[TFC_MULTIPLY_LINEAR_BY_LR] != 0;
    const T scale = multiplies ? s[TFC_LR] : 1, divisor = multiplies ? 1 : s[TFC_LR];
    const T l1 = s[TFC_L1] * scale, l2 = 2 * s[TFC_L2] * scale;
    T before[TFC_UPDATE_BLOCK], after[TFC_UPDATE_BLOCK];
    TYPED(raise)(u, squares, -s[TFC_LR_POWER], before);
    EACH_ELEMENT(i, u) squares[i] += g[i] * g[i];
    TYPED(raise)(u, squares, -s[TFC_LR_POWER], after);
    EACH_ELEMENT(i, u) {
        linear[i] += (g[i] + 2 * s[TFC_L2_SHRINKAGE] * x[i]) * scale - (after[i] - before[i]) / divisor * x[i];
        T excess = TYPED(shrink)(linear[i], l1), quadratic = after[i] / divisor + l2;
        x[i] = (0 - excess) / (excess == 0 ? 1 : quadratic);
    }
}

RULE(add_sign) {
    T *x = u->variables[0], *mean = u->variables[1];
    const T *g = u->gradient, *s = settings;
    EACH_ELEMENT(i, u) {
        mean[i] = TYPED(blend)(mean[i], g[i], s[TFC_BETA]);
        T agreement = s[TFC_SIGN_DECAY] * TYPED(sign)(g[i]) * TYPED(sign)(mean[i]);
        x[i] -= s[TFC_LR] * (s[TFC_ALPHA] + agreement) * g[i];
    }
}

RULE(power_sign) {
    T *x = u->variables[0], *mean = u->variables[1];
    const T *g = u->gradient, *s = settings;
    const T exponent = s[TFC_LOGBASE] * s[TFC_SIGN_DECAY];
    const T agreed = MATH(exp)(exponent), opposed = MATH(exp)(-exponent), neutral = 1 + exponent * 0;
    EACH_ELEMENT(i, u) {
        mean[i] = TYPED(blend)(mean[i], g[i], s[TFC_BETA]);
        const T agreement = TYPED(sign)(g[i]) * TYPED(sign)(mean[i]);
        const T unless_agreed = agreement < 0 ? opposed : neutral + agreement; /* A NaN carries over. */
        x[i] -= s[TFC_LR] * (agreement > 0 ? agreed : unless_agreed) * g[i];
    }
}

#endif

#undef RULE
#undef WIDE_RULE
#endif
