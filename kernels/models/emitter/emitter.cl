// Emitters: particles that are born, pushed about by forces, and born again.
//
// Only position and velocity are stored. All else follows from a particle's index and the clock:
//
//     index  ->  cohort (those born in the same step)  ->  band  ->  turn along the band
//
// The four particles of a group are born at the same instant, in different places.
//
// So neighbours in memory are neighbours in space, which is what makes the splat's cache work.
// Emitters that need more, such as children, store each particle's age: see stateful/state.cl.
//
// The host defines DRAG, CURL, RAINBOW, ATTRACTORS and COLLIDERS, and what a scene does not use
// is compiled out. The structs have the layouts of those in src/models/emitter/params.rs.
// The scene's own forces and solids are in physics/forces.cl and physics/solids.cl.

#define COHORT_SHIFT 43
#define MAX_ITEMS 8

enum { POINT, RING, SPHERE, BOX, CONE, LINE, TEXT, IMAGE, MESH, PARTICLES };
enum { SOLID_PLANE, SOLID_SPHERE, SOLID_BOX };

typedef struct {
    float4 position_inner_radius;
    float4 size_radius;
    float4 velocity_blast;
    float4 scatter_spread;
    float4 color_rainbow;
    float4 gravity_dt;
    ulong stride;     // cohorts for each index, in fixed point
    uint spacing;     // steps from one cohort's birth to the next one's, in 256ths
    uint bands;
    int life_steps;
    int tick;         // the number of the latest step, modulo life_steps; -1 before the first
    uint cycle;       // and divided by life_steps
    uint seed;
    uint shape;
    uint launch;      // whether particles fly before their first birth
    float life_per_step;
    float cohort_turns;  // 1 / cohorts
    float ribbons;    // how many sheets the births are gathered into, or 0
    float rays;       // how many directions a burst has, or 0
    float grip;       // the share of the air's relative velocity that drag passes on in a step
    float noise_time;
    Pointer pointer;
    float time;       // at the start of the step
    uint padding[2];
} Params;

typedef struct { float4 position_bounce, form_friction; uint4 shape; } Collider;

typedef struct {
    Wave waves[WAVES];
    Attractor attractors[MAX_ITEMS];
    Collider colliders[MAX_ITEMS];
} World;

#define FOURS_LOOK_ALIKE true

// What the index and the clock say about a group of four.
typedef struct {
    uint cohort;
    uint births;      // how many times it has been born
    int age;          // steps since the one in which it was last born
    bool is_waiting;  // for its first birth
    uint noise;       // random bits of its own
    float lag;        // how late in its step it was born, from 0 to 1
} GroupOfFour;

GroupOfFour model_group_of_four(uint index, const Params *params) {
    GroupOfFour four;
    uint first = index & ~3u;
    four.cohort = (uint)(first * params->stride >> COHORT_SHIFT);
    four.noise = mix_bits(first ^ ~params->seed);
    four.lag = (float)(four.noise & 255u) * (1.0f / 256.0f) + 1.0f / 512.0f;
    four.age = params->tick - (int)(four.cohort * params->spacing >> 8);
    four.births = params->cycle + (four.age >= 0);
    if (four.age < 0) four.age += params->life_steps;
    four.is_waiting = four.births == 0 && !params->launch;
    return four;
}

bool model_is_due(GroupOfFour four) {
    return four.age == 0;
}

// A birthplace in the unit square, which the emitter's shape is mapped from.
typedef struct { float turn, depth; } Place;

Place birthplace(uint index, GroupOfFour four, const Params *params) {
    uint within = (uint)(index * params->stride >> (COHORT_SHIFT - 32));
    float across_band = unit_interval(mix_bits(index ^ params->seed));
    Place place;
    place.turn = unit_interval(within * params->bands + four.cohort * 0x9e3779b9u + params->seed);
    place.depth = ((float)mul_hi(within, params->bands) + across_band) / params->bands;
    return place;
}

// Moves a birthplace along the ring, towards the nearest of some sheets that sway and spiral as
// time passes. Every angle and radius stays as likely as any other.
float gather_into_ribbons(Place it, GroupOfFour four, const Params *params) {
    float birth = ((float)four.cohort + four.lag) * params->cohort_turns;
    float place = it.turn * params->ribbons, sheet = floor(place), off = 2.0f * (place - sheet) - 1.0f;
    float squared = off * off, sway = 0.035f * sinpi(6.0f * birth + 3.0f * it.depth);
    return (sheet + 0.5f * off * squared * squared * squared) / params->ribbons + birth + 0.15f * it.depth + sway;
}

Body start_at(Place it, uint index, GroupOfFour four, const Params *params) {
    uint own = random_start(params->seed, index, four.births);
    uint burst = random_start(~params->seed, four.cohort, four.births);
    float inner = params->position_inner_radius.w, outer = params->size_radius.w;
    float turn = params->ribbons > 0.0f ? gather_into_ribbons(it, four, params) : it.turn;
    float3 outwards = on_sphere(turn, params->shape == RING ? 0.5f : it.depth);
    if (params->rays > 0.0f) {
        // Most of a ray's particles are near its tip.
        uint ray = random_start(burst, (uint)(it.turn * params->rays), 0);
        float3 aim = random_in_cube(&ray) + 0.5f;
        float trail = it.depth * it.depth * it.depth * it.depth;
        outwards = on_sphere(aim.x, aim.y) * (1.0f - 0.15f * aim.z - 0.5f * trail);
    }
    float3 offset = (float3)(0.0f);
    float third = random_unit(&own);
    if (params->shape == RING) {
        offset = on_sphere(turn, 0.5f) * sqrt(mix(inner * inner, outer * outer, it.depth));
    } else if (params->shape == SPHERE) {
        offset = outwards * cbrt(mix(inner * inner * inner, outer * outer * outer, third));
    } else if (params->shape == BOX) {
        offset = ((float3)(it.turn, it.depth, third) - 0.5f) * params->size_radius.xyz;
        if (params->rays == 0.0f) outwards = offset * rsqrt(dot(offset, offset) + 1e-30f);
    }
    Body body;
    body.position = params->position_inner_radius.xyz + offset
                  + random_in_cube(&burst) * params->scatter_spread.xyz;
    body.velocity = params->velocity_blast.xyz + outwards * params->velocity_blast.w;
    if (params->scatter_spread.w > 0.0f) body.velocity += random_in_ball(&own) * params->scatter_spread.w;
    return body;
}

Body model_start(uint index, GroupOfFour four, const Params *params) {
    return start_at(birthplace(index, four, params), index, four, params);
}

Surface collider_surface(float3 position, Collider solid) {
    float3 offset = position - solid.position_bounce.xyz;
    float3 form = solid.form_friction.xyz, normal = form;
    float height = dot(offset, form);
    if (solid.shape.x == SOLID_SPHERE) {
        float distance = length(offset);
        normal = distance > 0.0f ? offset / distance : (float3)(0.0f, 0.0f, 1.0f);
        height = distance - form.x;
    } else if (solid.shape.x == SOLID_BOX) {
        float3 outside = fabs(offset) - form;
        height = fmax(outside.x, fmax(outside.y, outside.z));
        normal = height == outside.z ? (float3)(0.0f, 0.0f, copysign(1.0f, offset.z))
               : height == outside.y ? (float3)(0.0f, copysign(1.0f, offset.y), 0.0f)
                                     : (float3)(copysign(1.0f, offset.x), 0.0f, 0.0f);
    }
    Surface surface = {normal, height};
    return surface;
}

// Lifts a particle out of a solid by the shortest way, and reflects its velocity.
void collide(Body *body, Collider solid) {
    Surface surface = collider_surface(body->position, solid);
    if (!(surface.distance < 0.0f)) return;
    float3 normal = surface.normal;
    body->position -= normal * surface.distance;
    float approach = dot(body->velocity, normal);
    if (approach < 0.0f) {
        float3 sliding = body->velocity - normal * approach;
        body->velocity = sliding * (1.0f - solid.form_friction.w)
                       - normal * (approach * solid.position_bounce.w);
    }
}

void step_velocity(Body *body, const Params *params, WORLD_PARAMETERS) {
    float dt = params->gravity_dt.w;
    float3 acceleration = params->gravity_dt.xyz;
    if (pointer_is_active(params->pointer)) acceleration += pointer_force(params->pointer, body->position);
    for (int i = 0; i < ATTRACTORS; i++) acceleration += attraction(body->position, world->attractors[i]);
    if (DRAG) {
        float3 air = CURL ? curl_noise(body->position, params->noise_time, world->waves) : (float3)(0.0f);
#if WIND
        air += forces->wind_drag.xyz;
#endif
        body->velocity += (air - body->velocity) * params->grip;
    }
#if FORCES
    acceleration += scene_acceleration(forces, body->position, body->velocity, params->time, dt);
#endif
    body->velocity += acceleration * dt;
}

void step_position(Body *body, float dt, WORLD_PARAMETERS) {
#if SOLIDS
    move_among_solids(solids, grids, &body->position, &body->velocity, 0.0f, dt);
#else
    body->position += body->velocity * dt;
#endif
    for (int i = 0; i < COLLIDERS; i++) collide(body, world->colliders[i]);
}

// Semi-implicit Euler: first the velocity, then the position from the new velocity.
void model_step(Body *body, GroupOfFour four, const Params *params, WORLD_PARAMETERS) {
    if (four.is_waiting) return;
    step_velocity(body, params, WORLD_ARGUMENTS);
    step_position(body, params->gravity_dt.w, WORLD_ARGUMENTS);
}

// From 1 at whole numbers down to 0 halfway between them.
float ridge(float x) {
    return fabs(2.0f * (x - floor(x)) - 1.0f);
}

Appearance model_appearance(Body *body, uint index, GroupOfFour four, const Params *params) {
    Appearance appearance;
    appearance.lag = four.lag;
    appearance.noise = four.noise + (index & 3);
    appearance.level = clamp(1.0f - ((float)four.age - four.lag) * params->life_per_step, 0.0f, 1.0f);
    if (four.is_waiting) appearance.level = -1.0f;

    appearance.tint = params->color_rainbow.xyz;
    if (RAINBOW) {
        float hue = unit_interval(random_start(params->seed, four.births, four.cohort));
        float3 pure = (float3)(ridge(hue), ridge(hue + 1.0f / 3.0f), ridge(hue + 2.0f / 3.0f));
        appearance.tint *= mix((float3)(1.0f), clamp(3.0f * pure - 1.0f, 0.0f, 1.0f), params->color_rainbow.w);
    }
    return appearance;
}
