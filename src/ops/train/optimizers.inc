/* The update rules, for one type. In each, `g` is the gradient and `s` the settings. */

/* A moving average that keeps the share `decay` of its past. */
static T TYPED(average)(T past, T x, T decay) {
    return past + (x - past) * (1 - decay);
}

static T TYPED(adam_rate)(const T *s) {
    return s[TFC_LR] * MATH(sqrt)(1 - s[TFC_BETA2_POWER]) / (1 - s[TFC_BETA1_POWER]);
}

static void TYPED(gradient_descent)(const tfc_update *u) {
    T *x = u->variables[0];
    const T *g = u->gradient, *s = u->settings;
    for (size_t i = 0; i < u->count; i++)
        x[i] -= s[TFC_ALPHA] * g[i];
}

static void TYPED(momentum)(const tfc_update *u) {
    T *x = u->variables[0], *velocity = u->variables[1];
    const T *g = u->gradient, *s = u->settings;
    for (size_t i = 0; i < u->count; i++) {
        velocity[i] = velocity[i] * s[TFC_MOMENTUM] + g[i];
        x[i] -= s[TFC_LR] * (u->use_nesterov ? g[i] + velocity[i] * s[TFC_MOMENTUM] : velocity[i]);
    }
}

static void TYPED(keras_momentum)(const tfc_update *u) {
    T *x = u->variables[0], *velocity = u->variables[1];
    const T *g = u->gradient, *s = u->settings;
    for (size_t i = 0; i < u->count; i++) {
        velocity[i] = velocity[i] * s[TFC_MOMENTUM] - g[i] * s[TFC_LR];
        x[i] += u->use_nesterov ? velocity[i] * s[TFC_MOMENTUM] - g[i] * s[TFC_LR] : velocity[i];
    }
}

static void TYPED(adagrad)(const tfc_update *u) {
    T *x = u->variables[0], *squares = u->variables[1];
    const T *g = u->gradient, *s = u->settings;
    for (size_t i = 0; i < u->count; i++) {
        if (u->update_slots)
            squares[i] += g[i] * g[i];
        x[i] -= g[i] * s[TFC_LR] / (MATH(sqrt)(squares[i]) + s[TFC_EPSILON]);
    }
}

static void TYPED(adadelta)(const tfc_update *u) {
    T *x = u->variables[0], *square = u->variables[1], *step_square = u->variables[2];
    const T *g = u->gradient, *s = u->settings;
    for (size_t i = 0; i < u->count; i++) {
        square[i] = TYPED(average)(square[i], g[i] * g[i], s[TFC_RHO]);
        T step = MATH(sqrt)(step_square[i] + s[TFC_EPSILON]) / MATH(sqrt)(square[i] + s[TFC_EPSILON]) * g[i];
        x[i] -= step * s[TFC_LR];
        step_square[i] = TYPED(average)(step_square[i], step * step, s[TFC_RHO]);
    }
}

static void TYPED(rms_prop)(const tfc_update *u) {
    T *x = u->variables[0], *square = u->variables[1], *velocity = u->variables[2];
    const T *g = u->gradient, *s = u->settings;
    for (size_t i = 0; i < u->count; i++) {
        square[i] = TYPED(average)(square[i], g[i] * g[i], s[TFC_RHO]);
        velocity[i] = velocity[i] * s[TFC_MOMENTUM] + g[i] * s[TFC_LR] / MATH(sqrt)(square[i] + s[TFC_EPSILON]);
        x[i] -= velocity[i];
    }
}

static void TYPED(centered_rms_prop)(const tfc_update *u) {
    T *x = u->variables[0], *mean = u->variables[1], *square = u->variables[2], *velocity = u->variables[3];
    const T *g = u->gradient, *s = u->settings;
    for (size_t i = 0; i < u->count; i++) {
        square[i] = TYPED(average)(square[i], g[i] * g[i], s[TFC_RHO]);
        mean[i] = TYPED(average)(mean[i], g[i], s[TFC_RHO]);
        T variance = square[i] - mean[i] * mean[i];
        velocity[i] = velocity[i] * s[TFC_MOMENTUM] + g[i] * s[TFC_LR] / MATH(sqrt)(variance + s[TFC_EPSILON]);
        x[i] -= velocity[i];
    }
}

static void TYPED(adam)(const tfc_update *u) {
    T *x = u->variables[0], *mean = u->variables[1], *square = u->variables[2];
    const T *g = u->gradient, *s = u->settings;
    const T rate = TYPED(adam_rate)(s);
    for (size_t i = 0; i < u->count; i++) {
        mean[i] = TYPED(average)(mean[i], g[i], s[TFC_BETA1]);
        square[i] = TYPED(average)(square[i], g[i] * g[i], s[TFC_BETA2]);
        T direction = u->use_nesterov ? TYPED(average)(mean[i], g[i], s[TFC_BETA1]) : mean[i];
        x[i] -= direction * rate / (MATH(sqrt)(square[i]) + s[TFC_EPSILON]);
    }
}

#if T_KIND == TFC_FLOATS

static T TYPED(sign)(T x) {
    return (T)((x > 0) - (x < 0));
}

/* Moves x toward zero by `amount`, but not past it. */
static T TYPED(shrink)(T x, T amount) {
    return amount > 0 ? x - MATH(fmax)(-amount, MATH(fmin)(x, amount)) : x;
}

/* A step of gradient descent under L1 and L2 penalties. */
static T TYPED(proximal_step)(T x, T g, T rate, const T *s) {
    return TYPED(shrink)(x - g * rate, rate * s[TFC_L1]) / (1 + rate * s[TFC_L2]);
}

static T TYPED(power)(T x, T exponent) {
    return exponent == (T)0.5 ? MATH(sqrt)(x) : MATH(pow)(x, exponent);
}

static void TYPED(amsgrad)(const tfc_update *u) {
    T *x = u->variables[0], *mean = u->variables[1], *square = u->variables[2], *peak = u->variables[3];
    const T *g = u->gradient, *s = u->settings;
    const T rate = TYPED(adam_rate)(s);
    for (size_t i = 0; i < u->count; i++) {
        mean[i] = TYPED(average)(mean[i], g[i], s[TFC_BETA1]);
        square[i] = TYPED(average)(square[i], g[i] * g[i], s[TFC_BETA2]);
        peak[i] = MATH(fmax)(peak[i], square[i]);
        x[i] -= mean[i] * rate / (MATH(sqrt)(peak[i]) + s[TFC_EPSILON]);
    }
}

static void TYPED(ada_max)(const tfc_update *u) {
    T *x = u->variables[0], *mean = u->variables[1], *peak = u->variables[2];
    const T *g = u->gradient, *s = u->settings;
    const T rate = s[TFC_LR] / (1 - s[TFC_BETA1_POWER]);
    for (size_t i = 0; i < u->count; i++) {
        mean[i] = TYPED(average)(mean[i], g[i], s[TFC_BETA1]);
        peak[i] = MATH(fmax)(peak[i] * s[TFC_BETA2], MATH(fabs)(g[i]));
        x[i] -= rate * (mean[i] / (peak[i] + s[TFC_EPSILON]));
    }
}

static void TYPED(proximal_descent)(const tfc_update *u) {
    T *x = u->variables[0];
    const T *g = u->gradient, *s = u->settings;
    for (size_t i = 0; i < u->count; i++)
        x[i] = TYPED(proximal_step)(x[i], g[i], s[TFC_ALPHA], s);
}

static void TYPED(proximal_adagrad)(const tfc_update *u) {
    T *x = u->variables[0], *squares = u->variables[1];
    const T *g = u->gradient, *s = u->settings;
    for (size_t i = 0; i < u->count; i++) {
        squares[i] += g[i] * g[i];
        x[i] = TYPED(proximal_step)(x[i], g[i], s[TFC_LR] / MATH(sqrt)(squares[i]), s);
    }
}

static void TYPED(adagrad_da)(const tfc_update *u) {
    T *x = u->variables[0], *sum = u->variables[1], *squares = u->variables[2];
    const T *g = u->gradient, *s = u->settings;
    const T l1 = s[TFC_L1] * s[TFC_GLOBAL_STEP], l2 = s[TFC_L2] * s[TFC_GLOBAL_STEP];
    for (size_t i = 0; i < u->count; i++) {
        sum[i] += g[i];
        squares[i] += g[i] * g[i];
        x[i] = -s[TFC_LR] * TYPED(shrink)(sum[i], l1) / (l2 * s[TFC_LR] + MATH(sqrt)(squares[i]));
    }
}

static void TYPED(ftrl)(const tfc_update *u) {
    T *x = u->variables[0], *squares = u->variables[1], *linear = u->variables[2];
    const T *g = u->gradient, *s = u->settings;
    const T scale = u->multiply_linear_by_lr ? s[TFC_LR] : 1, divisor = u->multiply_linear_by_lr ? 1 : s[TFC_LR];
    for (size_t i = 0; i < u->count; i++) {
        T before = TYPED(power)(squares[i], -s[TFC_LR_POWER]);
        squares[i] += g[i] * g[i];
        T after = TYPED(power)(squares[i], -s[TFC_LR_POWER]);
        linear[i] += (g[i] + 2 * s[TFC_L2_SHRINKAGE] * x[i]) * scale - (after - before) / divisor * x[i];
        T excess = TYPED(shrink)(linear[i], s[TFC_L1] * scale);
        x[i] = excess == 0 ? 0 : -excess / (after / divisor + 2 * s[TFC_L2] * scale);
    }
}

static void TYPED(add_sign)(const tfc_update *u) {
    T *x = u->variables[0], *mean = u->variables[1];
    const T *g = u->gradient, *s = u->settings;
    for (size_t i = 0; i < u->count; i++) {
        mean[i] = TYPED(average)(mean[i], g[i], s[TFC_BETA]);
        T agreement = s[TFC_SIGN_DECAY] * TYPED(sign)(g[i]) * TYPED(sign)(mean[i]);
        x[i] -= s[TFC_LR] * (s[TFC_ALPHA] + agreement) * g[i];
    }
}

static void TYPED(power_sign)(const tfc_update *u) {
    T *x = u->variables[0], *mean = u->variables[1];
    const T *g = u->gradient, *s = u->settings;
    for (size_t i = 0; i < u->count; i++) {
        mean[i] = TYPED(average)(mean[i], g[i], s[TFC_BETA]);
        T agreement = s[TFC_SIGN_DECAY] * TYPED(sign)(g[i]) * TYPED(sign)(mean[i]);
        x[i] -= s[TFC_LR] * MATH(exp)(s[TFC_LOGBASE] * agreement) * g[i];
    }
}

#endif
