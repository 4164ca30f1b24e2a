// Sums what a gauge needs over the particles near it. The sums are integers, in units of 1 / 4096,
// so they are the same in any order.
//
// A particle's weight falls linearly to 0 at the gauge's reach along each axis. `inverse_reach.z` is
// 0 for a gauge that takes in its whole vertical line. `values` has `stride` floats a particle.
kernel void gauge_sum(uint count, uint stride, uint lane, uint gauge, float4 centre_scale,
                      float4 inverse_reach, global const float4 *positions,
                      global const float *values, global int *sums) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float3 near = fmax(1.0f - fabs(positions[i].xyz - centre_scale.xyz) * inverse_reach.xyz, 0.0f);
    float weight = 4096.0f * near.x * near.y * near.z;
    if (!(weight > 0.0f)) return;
    atomic_add(&sums[2u * gauge], convert_int_rte(weight));
    atomic_add(&sums[2u * gauge + 1u],
               convert_int_sat_rte(weight * values[(size_t)i * stride + lane] / centre_scale.w));
}
