// The picture: a ray from the eye for each pixel, and more for those that differ from their neighbours.

// The counts that an extra ray adds to its pixel's sums for each unit of compressed light.
#define LIGHT_COUNTS 65536.0f

// Averaging in this form keeps one bright ray from outweighing the others (Karis 2014).
float3 compressed(float3 light) {
    return light / (1.0f + 0.5f * brightest(light));
}

float3 expanded(float3 light) {
    return light / max(1.0f - 0.5f * brightest(light), 0.01f);
}

// With no `extra_rays` it takes each pixel's centre, and writes its light with the depth in w, or
// -FAR if it is not drawn. Otherwise it adds so many rays to the sums of each pixel that is listed
// in `edges`. Each of those has a work item of its own, since they are few and long.
kernel void surface_trace(Grid grid, Optics optics, Projection projection, global const uint *restrict field,
                          global const uchar *restrict clearances, global const DrawnSolid *restrict solids,
                          global const float4 *restrict meshes, global const half *restrict sky,
                          global const half *restrict sunlight, global const float4 *restrict backdrop,
                          global const uint *restrict edges, uint extra_rays, global float4 *restrict light,
                          global float *restrict first_depths, global uint *restrict extra_sums) {
    World world = {&grid, &optics, field, clearances, {solids, optics.solid_count, meshes}};
    Pictures pictures = {&projection, sky, sunlight, backdrop};
    uint width = projection.width, items = get_global_size(0), rays = extra_rays > 0 ? edges[0] * extra_rays : items;
    for (uint item = get_global_id(0); item < rays; item += items) {
        int2 pixel = place_in_tiles(item, width);
        float2 within = 0.5f;
        if (extra_rays > 0) {
            uint index = edges[1 + item / extra_rays], nth = 1 + item % extra_rays;
            pixel = (int2)(index % width, index / width);
            // The extra rays lie on a spiral that turns by the golden angle.
            float angle = 2.39996f * nth, radius = 0.49f * sqrt((nth + 1.0f) / (extra_rays + 1.0f));
            within += radius * (float2)(native_cos(angle), native_sin(angle));
        }
        if ((uint)pixel.x >= width || (uint)pixel.y >= projection.height) return;

        Sight sight = look_through(&world, &pictures, convert_float2(pixel) + within);
        uint index = pixel.y * width + pixel.x;
        if (extra_rays > 0) {
            uint3 counts = convert_uint3(compressed(sight.light) * LIGHT_COUNTS + 0.5f);
            global uint *sum = extra_sums + 4 * index;
            atomic_add(sum, counts.x), atomic_add(sum + 1, counts.y), atomic_add(sum + 2, counts.z), atomic_inc(sum + 3);
        } else {
            light[index] = (float4)(sight.light, sight.is_drawn ? sight.depth : -FAR);
            first_depths[index] = sight.first_depth;
        }
    }
}

// Roughly as the eye sees it, from 0 to 1.
float3 lightness(float4 light) {
    return native_sqrt(light.xyz / (1.0f + light.xyz));
}

// Lists the pixels that differ from the mean of their neighbours. `edges` begins with their count.
kernel void surface_find_edges(global const float4 *restrict light, int2 size, float contrast, global uint *restrict edges) {
    int2 pixel = place_in_tiles(get_global_id(0), size.x);
    if (any(pixel >= size)) return;
    int index = pixel.y * size.x + pixel.x;
    float3 twice = 2.0f * lightness(light[index]);
    float3 across = lightness(light[index - (pixel.x > 0)]) + lightness(light[index + (pixel.x < size.x - 1)]) - twice;
    float3 up = lightness(light[index - (pixel.y > 0) * size.x]) + lightness(light[index + (pixel.y < size.y - 1) * size.x]) - twice;
    if (brightest(max(fabs(across), fabs(up))) > contrast) edges[1 + atomic_inc(edges)] = index;
}

// Adds the extra rays and the spray, zeroes their sums, and writes what OpenGL gets. The depth is
// relative to the camera's distance, since half floats are finest near 0. -60000 means not drawn.
kernel void surface_resolve(global const float4 *restrict light, global uint4 *restrict extra_sums,
                            global uint2 *restrict spray_sums, uint count, Optics optics, global half *restrict picture) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float4 texel = light[i];
    uint4 extra = extra_sums[i];
    if (extra.w > 0) {
        extra_sums[i] = 0;
        texel.xyz = expanded((compressed(texel.xyz) + convert_float3(extra.xyz) / LIGHT_COUNTS) / (extra.w + 1.0f));
    }
    uint2 spray = spray_sums[i];
    if (spray.x > 0) {
        spray_sums[i] = 0;
        float3 color = spray_light(&optics, (float)spray.y / (float)spray.x);
        texel.xyz = mix(color, texel.xyz, native_exp(spray.x * (-1.0f / SPRAY_COUNTS)));
        if (texel.w == -FAR) texel.w = FAR;
    }
    float depth = clamp(texel.w / optics.target_distance.w - 1.0f, -60000.0f, 60000.0f);
    vstore_half4((float4)(texel.xyz * optics.brightness, depth), i, picture);
}
