// The scene's forces on the bodies. A program of its own holds this, so that gravity alone pays
// nothing for it. It runs for half a step before the leapfrog and half a step after, which keeps the
// whole of second order (Strang 1968). It follows physics/forces.cl and leapfrog.cl.

kernel void push(global const float4 *bodies, global float4 *velocities, global float *residuals,
                 uint count, float time, float half_dt, constant Forces *forces) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float3 velocity = velocities[i].xyz;
    float3 change = scene_acceleration(forces, bodies[i].xyz, velocity, time, half_dt) * half_dt;
    velocities[i] = (float4)(add_compensated(velocity, change, residuals + 6 * (size_t)i + 3), 0.0f);
}
