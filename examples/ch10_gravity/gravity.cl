// The host appends this file to fountain.cl, which defines `Particle`, `random` and `STEP`.
// A body is a float4: its position in xyz, and its mass in w. The units are chosen so that
// Newton's constant G is 1.

#define SOFTENING 0.05f  // the distance below which the pull stops growing

// The acceleration that `other` gives to a body at `here`: Newton's law, with Plummer's softening.
float3 pull(float3 here, float4 other) {
    float3 offset = other.xyz - here;
    float inverse_distance = rsqrt(dot(offset, offset) + SOFTENING * SOFTENING);
    return offset * (other.w * inverse_distance * inverse_distance * inverse_distance);
}

// Every work item reads every body from global memory.
kernel void plain(global const float4 *bodies, global float4 *accelerations) {
    uint id = get_global_id(0), count = get_global_size(0);
    float3 here = bodies[id].xyz, sum = 0.0f;
    for (uint other = 0; other < count; other++) {
        sum += pull(here, bodies[other]);
    }
    accelerations[id] = (float4)(sum, 0.0f);
}

// The same sum. Each work group copies the bodies into local memory, one tile at a time.
kernel void tiled(global const float4 *bodies, global float4 *accelerations, local float4 *tile) {
    uint id = get_global_id(0), count = get_global_size(0);
    uint slot = get_local_id(0), tile_size = get_local_size(0);
    float3 here = bodies[id].xyz, sum = 0.0f;
    for (uint first = 0; first < count; first += tile_size) {
        tile[slot] = bodies[first + slot];
        barrier(CLK_LOCAL_MEM_FENCE);  // wait until the whole tile is there
        for (uint other = 0; other < tile_size; other++) {
            sum += pull(here, tile[other]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);  // wait until no one is still reading it
    }
    accelerations[id] = (float4)(sum, 0.0f);
}

#define DISC_RADIUS 1.5f
#define DISC_MASS 4.0f
#define DISC_SPIN 1.3f  // radians per second

// Scatters the bodies evenly over a spinning disc in the x-z plane, which faces the camera.
kernel void make_disc(global float4 *bodies, global float4 *velocities) {
    uint id = get_global_id(0);
    float radius = DISC_RADIUS * sqrt(random(id, 0, 0)), half_turns = 2.0f * random(id, 0, 1);
    float x = radius * cospi(half_turns), z = radius * sinpi(half_turns);
    bodies[id] = (float4)(x, 0.0f, z, DISC_MASS / get_global_size(0));
    velocities[id] = DISC_SPIN * (float4)(-z, 0.0f, x, 0.0f);
}

// One step of semi-implicit Euler: update the velocity, then move with the new velocity.
kernel void move_bodies(global float4 *bodies, global float4 *velocities,
                        global const float4 *accelerations, global Particle *particles) {
    uint id = get_global_id(0);
    float4 velocity = velocities[id] + accelerations[id] * STEP;
    float4 body = bodies[id] + velocity * STEP;  // velocity.w is 0, so the mass is kept
    velocities[id] = velocity;
    bodies[id] = body;

    // Raise the disc to the middle of the window. The shader takes its colour from w.
    float shade = min(length(body.xyz) / (2.0f * DISC_RADIUS), 1.0f);
    particles[id].position = (float4)(body.xy, body.z + 1.6f, shade);
}
