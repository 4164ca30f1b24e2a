// Gravity's pair sums for GPUs, using Newton's third law: one distance serves both bodies of a
// pair, so two interactions cost 17 operations instead of 26. It follows pairs.cl.
//
// The tiles stand in a ring, and each meets the half of the ring that follows it. A work item
// keeps HELD targets in registers. The sources come through local memory, GROUP at a time; at each
// turn every item takes a different one and adds to the reaction on it, so no two items ever write
// the same sum. Within a tile, and between tiles exactly opposite, a pair is met from both sides,
// and the reaction is dropped.
//
// Defined by the host:
//   GROUP  work items in a group, a power of two
//   HELD   targets of one work item

#define TILE (GROUP * HELD)

float inverse_distance(float squared) {
    float inverse;
#ifdef __NV_CL_C_VERSION
    // NVIDIA's native_rsqrt spends three more instructions on subnormal numbers.
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(squared));
#else
    inverse = native_rsqrt(squared);
#endif
    return SHARP && squared < FLT_MIN ? 0.0f : inverse;
}

void store_sum(global float *planes, uint plane, uint stride, uint body, float3 sum) {
    global float *sums = planes + plane_start(plane, stride) + body;
    sums[0] = sum.x;
    sums[stride] = sum.y;
    sums[2 * (size_t)stride] = sum.z;
}

// Here a launch's sources are counted round the ring, from the start of each group's own tile.
// After the parts' planes comes a plane of reactions for each distance between tiles.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void pull_mutually(global const float4 *sources, global float *planes, Launch launch,
                   float softening_squared) {
    local float4 table[2 * GROUP];
    local float4 *guests = table, *reactions = table + GROUP;
    uint me = get_local_id(0);
    uint group = launch.first_group + get_group_id(0);
    uint target = group % launch.tiles * TILE + me;
    uint part = group / launch.tiles;

    float4 held[HELD];
    float3 action[HELD];
#pragma unroll
    for (uint k = 0; k < HELD; k++) {
        // Loaded one number at a time. A vector load would tie the four to adjacent registers,
        // whose banks then clash in the inner loop.
        volatile global const float *body = (global const float *)(sources + target + k * GROUP);
        held[k] = (float4)(body[0], body[1], body[2], body[3]);
        action[k] = 0.0f;
    }

    uint first = launch.first + part * launch.run;
    uint end = min(first + launch.run, launch.end);
    for (uint ahead = first; ahead < end; ahead += GROUP) {
        uint source = (target + ahead) % launch.stride;
        guests[me] = sources[source];
        reactions[me] = 0.0f;
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
        for (uint turn = 0; turn < GROUP; turn++) {
            float4 guest = guests[me ^ turn];
            float4 reaction = reactions[me ^ turn];
#pragma unroll
            for (uint k = 0; k < HELD; k++) {
                float3 d = guest.xyz - held[k].xyz;
                float squared = softening_squared + d.x * d.x + d.y * d.y + d.z * d.z;
                float inverse = inverse_distance(squared);
                float inverse_cubed = inverse * inverse * inverse;
                action[k] += d * (guest.w * inverse_cubed);
                reaction.xyz -= d * (held[k].w * inverse_cubed);
            }
            reactions[me ^ turn] = reaction;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        uint apart = ahead / TILE;
        if (apart > 0 && 2 * apart < launch.tiles) {
            uint plane = launch.parts + apart - max(launch.first / TILE, 1u);
            store_sum(planes, plane, launch.stride, source, reactions[me].xyz);
        }
    }

#pragma unroll
    for (uint k = 0; k < HELD; k++) {
        store_sum(planes, part, launch.stride, target + k * GROUP, action[k]);
    }
}
