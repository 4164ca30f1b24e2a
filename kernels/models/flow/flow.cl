// Flows: particles carried by a field that gives a velocity at every point. Only positions are
// stored. The host defines FIELD; `Params` has the layout of the one in src/models/flow/params.rs.

enum { LORENZ, ROSSLER, THOMAS, HALVORSEN, CODE };

typedef struct {
    float4 start_spread;
    float4 parameters_dt;
    float time;
    uint seed;
    float response;  // seconds: turns the pointer's acceleration into a velocity
    Pointer pointer;
} Params;

// A particle that gets this far along any axis has escaped. Its square still fits a float.
#define FARTHEST 1e18f
// The count of restarts stops here, well before it would wrap.
#define MOST_RESTARTS 0x80000000u

// A flow has no surroundings, and its particles share nothing and have no lives. In place of the
// surroundings, its kernels take the count of the particles that have escaped.
typedef float World;
#undef WORLD_PARAMETERS
#undef WORLD_ARGUMENTS
#define WORLD_PARAMETERS constant World *world, global uint *restarts
#define WORLD_ARGUMENTS world, restarts
typedef float GroupOfFour;
#define FOURS_LOOK_ALIKE false

GroupOfFour model_group_of_four(uint index, const Params *params) {
    return 0.0f;
}

bool model_is_due(GroupOfFour four) {
    return false;
}

// The host appends this function, with the scene's code as its body.
float3 scene_field(float3 p, float a, float b, float c, float t);

float3 field(float3 p, float t, const Params *params) {
    float a = params->parameters_dt.x, b = params->parameters_dt.y, c = params->parameters_dt.z;
    switch (FIELD) {
    case LORENZ:  // Lorenz 1963, with sigma, rho and beta
        return (float3)(a * (p.y - p.x), p.x * (b - p.z) - p.y, p.x * p.y - c * p.z);
    case ROSSLER:  // Roessler 1976
        return (float3)(-p.y - p.z, p.x + a * p.y, b + p.z * (p.x - c));
    case THOMAS:  // Thomas 1999
        return sin(p.yzx) - a * p;
    case HALVORSEN:
        return -a * p - 4.0f * (p.yzx + p.zxy) - p.yzx * p.yzx;
    default:
        return scene_field(p, a, b, c, t);
    }
}

Body model_start(uint index, GroupOfFour four, const Params *params) {
    uint sequence = random_start(params->seed, index, 0);
    float3 offset = random_in_ball(&sequence) * params->start_spread.w;
    Body body = {params->start_spread.xyz + offset, (float3)(0.0f)};
    return body;
}

// A new place in the starting ball for a particle that has escaped from `last`.
float3 restart(float3 last, const Params *params, global uint *restarts) {
    if (atomic_inc(restarts) >= MOST_RESTARTS) atomic_dec(restarts);
    uint3 bits = as_uint3(last);
    uint sequence = random_start(params->seed ^ bits.x, bits.y, bits.z ^ as_uint(params->time));
    return params->start_spread.xyz + random_in_ball(&sequence) * params->start_spread.w;
}

// The classical fourth-order Runge-Kutta step.
void model_step(Body *body, GroupOfFour four, const Params *params, WORLD_PARAMETERS) {
    float3 p = body->position;
    float dt = params->parameters_dt.w, t = params->time;
    float3 k1 = field(p, t, params);
    float3 k2 = field(p + k1 * (0.5f * dt), t + 0.5f * dt, params);
    float3 k3 = field(p + k2 * (0.5f * dt), t + 0.5f * dt, params);
    float3 k4 = field(p + k3 * dt, t + dt, params);
    body->position += (k1 + 2.0f * (k2 + k3) + k4) * (dt / 6.0f);
    if (pointer_is_active(params->pointer)) {
        body->position += pointer_force(params->pointer, p) * (params->response * dt);
    }
    // NaN is not within reach either.
    if (!all(fabs(body->position) < FARTHEST)) body->position = restart(p, params, restarts);
}

// Also fills in the velocity. Nothing ages, so the level is a mark that each particle keeps from
// the start, its height in the starting ball, and colouring by it shows the mixing.
Appearance model_appearance(Body *body, uint index, GroupOfFour four, const Params *params) {
    body->velocity = field(body->position, params->time, params);
    // Where the field has no value, the next step restarts the particle.
    if (!all(isfinite(body->velocity))) body->velocity = (float3)(0.0f);
    uint sequence = random_start(params->seed, index, 0);
    Appearance appearance = {(float3)(1.0f), random_in_cube(&sequence).y + 0.5f, 0.0f, mix_bits(index)};
    return appearance;
}
