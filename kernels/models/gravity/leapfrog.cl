// The kick-drift-kick leapfrog. A step is `kick_drift`, then the forces, then `kick`.
//
// Whatever finds the forces reads `sources`, where lengths are multiplied by `scale`, and masses by
// its square and by G. Accelerations come out unchanged, and 1/r^3 fits a float whatever the user's
// units. It writes `fields`: each body's acceleration and, on request, the depth of its potential.
//
// A short step changes a position by only a few of a float's last bits, or by none. So the part of
// each change that rounding would lose is kept, and added to the next (Kahan 1965). `residuals`
// holds six floats for each body: that part of its position, then that of its velocity.

float3 add_compensated(float3 sum, float3 change, global float *residual) {
    float3 whole = change + vload3(0, residual);
    float3 total = sum + whole;
    vstore3(whole - (total - sum), 0, residual);
    return total;
}

// `bodies` holds each position and mass.
kernel void kick_drift(global float4 *bodies, global float4 *velocities, global float *residuals,
                       global const float4 *fields, uint count, float dt, Pointer pointer,
                       global float4 *sources, float scale) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float4 body = bodies[i];
    global float *residual = residuals + 6 * (size_t)i;
    float3 acceleration = fields[i].xyz + pointer_force(pointer, body.xyz);
    float3 velocity = add_compensated(velocities[i].xyz, acceleration * (0.5f * dt), residual + 3);
    float3 position = add_compensated(body.xyz, velocity * dt, residual);
    bodies[i] = (float4)(position, body.w);
    velocities[i] = (float4)(velocity, 0.0f);
    sources[i] = (float4)(position * scale, sources[i].w);
}

kernel void kick(global const float4 *bodies, global float4 *velocities, global float *residuals,
                 global const float4 *fields, uint count, float dt, Pointer pointer) {
    uint i = get_global_id(0);
    if (i >= count) return;
    global float *residual = residuals + 6 * (size_t)i;
    float3 acceleration = fields[i].xyz + pointer_force(pointer, bodies[i].xyz);
    float3 velocity = add_compensated(velocities[i].xyz, acceleration * (0.5f * dt), residual + 3);
    velocities[i] = (float4)(velocity, 0.0f);
}

// Each body's mass times the depth of its potential, for a reduction to add up. Masses and depths
// are multiplied by 2^exponents.x and 2^exponents.y, so that their product fits a float.
kernel void energy_shares(global const float4 *bodies, global const float4 *fields, uint count,
                          int2 exponents, global float *shares) {
    uint i = get_global_id(0);
    if (i < count) shares[i] = ldexp(bodies[i].w, exponents.x) * ldexp(fields[i].w, exponents.y);
}

// Each body's kinetic energy, with its mass multiplied by 2^exponent.
kernel void kinetic_shares(global const float4 *bodies, global const float4 *velocities, uint count,
                           int exponent, global float *shares) {
    uint i = get_global_id(0);
    if (i >= count) return;
    shares[i] = ldexp(bodies[i].w, exponent) * 0.5f * dot(velocities[i].xyz, velocities[i].xyz);
}

// Sets the flag if any position or velocity is no longer finite.
kernel void inspect(global const float4 *bodies, global const float4 *velocities, uint count,
                    global uint *flag) {
    uint i = get_global_id(0);
    if (i < count && !all(isfinite(bodies[i]) & isfinite(velocities[i]))) atomic_or(flag, 1u);
}

kernel void publish(global const float4 *bodies, global const float4 *velocities,
                    global const uint *tints, uint count, global Vertex *vertices) {
    uint i = get_global_id(0);
    if (i < count) store_vertex(vertices + i, bodies[i].xyz, 1.0f, velocities[i].xyz, tints[i]);
}
