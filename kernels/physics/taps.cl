// Taps and drains, for any model with a tank to include. The structs have the layouts of those in
// src/physics/tank/taps.rs, which is also the CPU reference.
//
// A layer's count is fixed. Particles that are not in the scene wait in a pool, at the position
// WAITING. Taps take particles from the pool, and drains give them back.
//
// A jet is a train of discs, one spacing apart, that moves at the tap's speed. In each disc the
// particles lie as a sunflower's seeds do (Vogel's spiral), which fills a circle evenly at any count.

#define MAX_TAPS 8
#define MAX_DRAINS 8
#define WAITING 1e30f
// The golden angle, where 2^32 is a whole turn.
#define GOLDEN_TURN 0x9e3779b9u

// What one tap gives in one step.
typedef struct {
    float4 front_spacing;    // the centre of the step's first disc at the end of the step, m
    float4 direction_speed;  // a unit vector, and m/s
    float4 across;           // a unit vector at right angles to the direction
    uint count;              // of the particles
    uint per_disc;
    uint first_disc;         // how many discs came before this step
    uint unused;
} Jet;

typedef struct { Jet jets[MAX_TAPS]; } Births;

// The part of a box that is within a radius of its centre, or of its upright axis.
typedef struct {
    float4 centre_radius_squared;  // a w of 0 ends the list
    float4 half_size_roundness;    // w is 1 for a sphere, and 0 for a cylinder or a box
} Drain;

typedef struct { Drain each[MAX_DRAINS]; } Drains;

bool is_waiting(float3 position) {
    return position.x == WAITING;
}

// The position at the end of the step, and the velocity, of the step's birth number `index`.
// The taps' births are numbered one tap after another.
void tap_birth(const Births *births, uint index, float3 *position, float3 *velocity) {
    int tap = 0;
    while (tap + 1 < MAX_TAPS && index >= births->jets[tap].count) index -= births->jets[tap++].count;
    Jet jet = births->jets[tap];
    uint disc = index / jet.per_disc, site = index - disc * jet.per_disc;
    // Each disc is turned against the last, so that the particles form no strings.
    float half_turns = (float)(((site + jet.first_disc + disc) * GOLDEN_TURN) >> 8) * 0x1p-23f;
    float radius = jet.per_disc > 1 ? sqrt(((float)site + 0.5f) / M_PI_F) : 0.0f;
    float3 direction = jet.direction_speed.xyz, across = jet.across.xyz;
    float3 outwards = across * cospi(half_turns) + cross(direction, across) * sinpi(half_turns);
    *position = jet.front_spacing.xyz + (outwards * radius - direction * (float)disc) * jet.front_spacing.w;
    *velocity = direction * jet.direction_speed.w;
}

bool is_in_drain(const Drains *drains, float3 position) {
    for (int i = 0; i < MAX_DRAINS; i++) {
        Drain drain = drains->each[i];
        if (drain.centre_radius_squared.w == 0.0f) break;
        float3 offset = position - drain.centre_radius_squared.xyz;
        float3 radial = (float3)(offset.xy, offset.z * drain.half_size_roundness.w);
        bool is_in_box = all(fabs(offset) < drain.half_size_roundness.xyz);
        if (is_in_box && dot(radial, radial) < drain.centre_radius_squared.w) return true;
    }
    return false;
}
