// The stateful path, for emitters whose particles can die early, wait, or have children. It follows
// emitter.cl, whose forces and shapes it shares.
//
// Each emitter has a pool of its own: a buffer with two planes of 16 bytes a particle.
//
//     first plane    position, status
//     second plane   velocity, tint and lag (as in a Vertex)
//
// In each step the host takes the emitters in order: births.cl fills the slots that are due, and
// then step.cl moves the whole pool. A parent comes before its children, so they see its new state.

// The status is 0 for an empty slot. Otherwise it has these fields and flags.
#define AGE_MASK 0x001fffffu  // steps since its life began, plus AGE_ZERO; less while it is held
#define AGE_ZERO 0x00100000
#define SHOWN_ONE 0x00200000u  // steps for which a held particle has been fading in, up to 127
#define SHOWN_MASK 0x0fe00000u
#define IS_ALIVE 0x10000000u
#define HAS_HIT 0x20000000u
#define JUST_HIT 0x40000000u   // for the first time, in the latest step
#define JUST_DIED 0x80000000u  // it is drawn once more, and its slot is then empty

// What an emitter adds to its Params. It has the layout of the one in
// src/models/emitter/stateful/params.rs.
typedef struct {
    float4 x_axis_hold;   // the shape's axes in the world; the steps that a newborn stays still
    float4 y_axis_sweep;  // the steps that are added to that across the shape
    float4 z_axis_scale;  // metres for each unit of the shape
    float4 position_left;  // w: the shape's least x, in its own units
    float4 velocity_across;  // w: 1 over its width
    float4 scatter_cosine;   // w: of a cone's angle
    uint slots;
    uint plane;  // the length of each plane, which may be more than the slots that are used
    uint patches;
    uint dies_on_hit;
    float life_spread;
    float fade_in_per_step;
    float inherit_velocity, inherit_color;
} Emitter;

typedef struct {
    Body body;
    uint status, tint;
} Particle;

Particle load_particle(global const uint4 *pool, size_t plane, uint index) {
    uint4 first = pool[index], second = pool[plane + index];
    Particle it = {{as_float3(first.xyz), as_float3(second.xyz)}, first.w, second.w};
    return it;
}

void store_particle(global uint4 *pool, size_t plane, uint index, Particle it) {
    pool[index] = (uint4)(as_uint3(it.body.position), it.status);
    pool[plane + index] = (uint4)(as_uint3(it.body.velocity), it.tint);
}

int age_of(Particle it) {
    return (int)(it.status & AGE_MASK) - AGE_ZERO;
}

// Red, green, blue and the lag, each from 0 to 1.
float4 tint_of(Particle it) {
    return convert_float4(as_uchar4(it.tint)) * (1.0f / 255.0f);
}

// Random bits that stay the same through one life.
uint noise_of(Particle it, uint index) {
    return mix_bits(index + it.tint * 0x9e3779b9u);
}

// The length of this particle's life, in steps.
float life_of(Particle it, uint index, const Params *params, const Emitter *emitter) {
    return (float)params->life_steps * (1.0f - emitter->life_spread * unit_interval(noise_of(it, index)));
}

// A held particle keeps its velocity for later, but does not move.
Body visible_body(Particle it) {
    if (age_of(it) <= 0) it.body.velocity = (float3)(0.0f);
    return it.body;
}

Appearance appearance_of(Particle it, uint index, const Params *params, const Emitter *emitter) {
    float4 tint = tint_of(it);
    float lived = native_divide((float)age_of(it) - tint.w, fmax(life_of(it, index, params, emitter), 1.0f));
    Appearance appearance = {tint.xyz, clamp(1.0f - lived, 0.0f, 1.0f), tint.w, noise_of(it, index)};
    if (age_of(it) <= 0) {
        appearance.tint *= fmin((float)((it.status & SHOWN_MASK) / SHOWN_ONE) * emitter->fade_in_per_step, 1.0f);
    }
    if (!(it.status & IS_ALIVE)) appearance.level = -1.0f;
    return appearance;
}
