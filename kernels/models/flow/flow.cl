// Flows: particles carried by a field that gives a velocity at every point. Only positions are
// stored. The host defines FIELD; `Rule` has the layout of the one in src/plan/flow.rs.

enum { LORENZ, ROSSLER, THOMAS, HALVORSEN, CODE };

typedef struct {
    float4 start_spread;
    float4 parameters_dt;
    float time;
    uint seed;
    float response;  // seconds: turns the pointer's acceleration into a velocity
    Pointer pointer;
} Rule;

// A flow has no surroundings, and its particles share nothing and are never born again.
typedef float World;
typedef float Litter;
#define LITTERS_LOOK_ALIKE false

Litter model_litter(uint index, const Rule *rule) {
    return 0.0f;
}

bool model_is_due(Litter litter) {
    return false;
}

// The host appends this function, with the scene's code as its body.
float3 scene_field(float3 p, float a, float b, float c, float t);

float3 field(float3 p, float t, const Rule *rule) {
    float a = rule->parameters_dt.x, b = rule->parameters_dt.y, c = rule->parameters_dt.z;
    switch (FIELD) {
    case LORENZ:  // Lorenz 1963, with sigma, rho and beta
        return (float3)(a * (p.y - p.x), p.x * (b - p.z) - p.y, p.x * p.y - c * p.z);
    case ROSSLER:  // Rössler 1976
        return (float3)(-p.y - p.z, p.x + a * p.y, b + p.z * (p.x - c));
    case THOMAS:  // Thomas 1999
        return sin(p.yzx) - a * p;
    case HALVORSEN:
        return -a * p - 4.0f * (p.yzx + p.zxy) - p.yzx * p.yzx;
    default:
        return scene_field(p, a, b, c, t);
    }
}

Body model_start(uint index, Litter litter, const Rule *rule) {
    uint sequence = random_start(rule->seed, index, 0);
    float3 offset = random_in_ball(&sequence) * rule->start_spread.w;
    Body body = {rule->start_spread.xyz + offset, (float3)(0.0f)};
    return body;
}

// The classical fourth-order Runge-Kutta step.
void model_step(Body *body, Litter litter, const Rule *rule, constant World *world) {
    float3 p = body->position;
    float dt = rule->parameters_dt.w, t = rule->time;
    float3 k1 = field(p, t, rule);
    float3 k2 = field(p + k1 * (0.5f * dt), t + 0.5f * dt, rule);
    float3 k3 = field(p + k2 * (0.5f * dt), t + 0.5f * dt, rule);
    float3 k4 = field(p + k3 * dt, t + dt, rule);
    body->position += (k1 + 2.0f * (k2 + k3) + k4) * (dt / 6.0f);
    if (pointer_is_active(rule->pointer)) {
        body->position += pointer_force(rule->pointer, p) * (rule->response * dt);
    }
}

// Also fills in the velocity. Nothing ages, so the level is a mark that each particle keeps from
// the start, its height in the starting ball, and colouring by it shows the mixing.
Guise model_guise(Body *body, uint index, Litter litter, const Rule *rule) {
    body->velocity = field(body->position, rule->time, rule);
    uint sequence = random_start(rule->seed, index, 0);
    Guise guise = {(float3)(1.0f), random_in_cube(&sequence).y + 0.5f, 0.0f, mix_bits(index)};
    return guise;
}
