/* A user's own op. `make OPS=gpu/ops/examples` builds it into both engines. */

PORTABLE float solarize_value(float value, float white, const float *params)
{
    return value > params[0] * white ? white - value : value;
}

USER_OP(solarize, "Turns the light parts negative.",
        USER_PARAM(0, "above", "From where, as a fraction of white", 0, 1, 0.5))
