// The same layout as `Particle` in points.rs.
typedef struct {
    float4 position;  // metres, with z up; w is the age, from 0 to 1
    float4 velocity;  // metres per second
} Particle;

#define GRAVITY ((float3)(0.0f, 0.0f, -9.8f))  // metres per second squared
#define LIFE 1.6f                              // seconds
#define STEP (1.0f / 60.0f)                    // seconds

// A number from 0 to 1 that depends only on its arguments, so that work items share no state.
float random(uint id, uint step, uint which) {
    uint x = id * 0x9E3779B1u + step * 0x85EBCA6Bu + which * 0xC2B2AE35u;
    x = (x ^ (x >> 16)) * 0x85EBCA6Bu;
    x = (x ^ (x >> 13)) * 0xC2B2AE35u;
    return (x >> 8) / 16777216.0f;
}

// Moves a particle on by one step. One that reaches the end of its life is born again.
Particle advance(Particle p, uint id, uint step) {
    float dt = STEP;
    float life_left = (1.0f - p.position.w) * LIFE;
    if (step == 0 || life_left <= STEP) {
        float turn = 2.0f * random(id, step, 0), outward = 1.6f * sqrt(random(id, step, 1));
        float upward = 7.0f + random(id, step, 2);
        p.position = (float4)(0.0f);
        p.velocity = (float4)(outward * cospi(turn), outward * sinpi(turn), upward, 0.0f);
        // On the first step, start at a random age. After that, use the time left in this step.
        dt = step == 0 ? random(id, step, 3) * LIFE : STEP - life_left;
    }
    // Exact for a constant acceleration, however long dt is.
    p.position.xyz += (p.velocity.xyz + 0.5f * GRAVITY * dt) * dt;
    p.velocity.xyz += GRAVITY * dt;
    p.position.w += dt / LIFE;
    return p;
}

kernel void fountain(global Particle *particles, uint step) {
    uint id = get_global_id(0);
    particles[id] = advance(particles[id], id, step);
}
