// The scene's forces, for any model to include. A model calls `scene_acceleration` once a step.
//
// The host defines the flags FORCES and WIND, and the counts SCENE_ATTRACTORS, SCENE_CURLS and
// SCENE_CODES. What a scene does not use is compiled out. The structs have the layouts of those in
// src/physics/surroundings/forces.rs, which is also the CPU reference.

#define WAVES 16
#define MAX_FORCES 16

typedef struct { float4 number_frequency, amplitude_phase; } Wave;
typedef struct { float4 position_radius, spin_pull; } Attractor;

typedef struct {
    float4 wind_drag;              // the air's velocity, and the drag towards it in 1/s
    float curl_rates[MAX_FORCES];  // periods of each curl noise in a second
    Attractor attractors[MAX_FORCES];
    Wave curls[MAX_FORCES][WAVES];
} Forces;

// Curl noise as a sum of plane waves (Kraichnan 1970). Each points at right angles to its own
// direction, so whatever the wave's form, it is the curl of a potential and has no divergence.
// The form is a cubic, which is smooth enough and costs less than a sine. `time` is in periods.
float3 curl_noise(float3 position, float time, constant Wave *waves) {
    float3 sum = (float3)(0.0f);
    for (int i = 0; i < WAVES; i++) {
        Wave wave = waves[i];
        float phase = dot(wave.number_frequency, (float4)(position, time)) + wave.amplitude_phase.w;
        float u = phase - rint(phase);
        sum += wave.amplitude_phase.xyz * (u * (5.196f - 20.784f * u * u));
    }
    return sum;
}

// Inverse-square attraction with a Plummer core, and a swirl that falls off the same way.
float3 attraction(float3 position, Attractor attractor) {
    float3 inwards = (attractor.position_radius.xyz - position) / attractor.position_radius.w;
    float closeness = rsqrt(1.0f + dot(inwards, inwards));
    float3 push = inwards * attractor.spin_pull.w + cross(inwards, attractor.spin_pull.xyz);
    return push * (closeness * closeness * closeness);
}

#if FORCES

// The sum of the scene's `code` forces. The host appends it.
float3 code_forces(float3 p, float3 v, float t);

// The mean acceleration, in m/s^2, over a step of `dt` that starts at `time`.
float3 scene_acceleration(constant Forces *forces, float3 position, float3 velocity, float time,
                          float dt) {
    float3 sum = (float3)(0.0f);
    if (WIND) {
        // The exact decay of the relative velocity, which is stable at any drag.
        sum = (forces->wind_drag.xyz - velocity) * (-expm1(-forces->wind_drag.w * dt) / dt);
    }
    for (int i = 0; i < SCENE_ATTRACTORS; i++) sum += attraction(position, forces->attractors[i]);
    for (int i = 0; i < SCENE_CURLS; i++) {
        float periods = time * forces->curl_rates[i];
        sum += curl_noise(position, periods - floor(periods), forces->curls[i]);
    }
#if SCENE_CODES
    sum += code_forces(position, velocity, time);
#endif
    return sum;
}

#endif
