// Splatting for models that publish vertices, and turning the counters into a picture.

kernel void splat_vertices(global const Vertex *vertices, uint count, uint rounds, Dust dust,
                           global const float4 *restrict dust_map, Projection projection,
                           global const float4 *restrict palette, global uint *counters,
                           global const float4 *restrict occlusion) {
    local Cache cache;
    Accumulator accumulator = begin_splatting(&cache, palette, counters, occlusion, &projection);
    uint place = get_group_id(0) * get_local_size(0) * rounds + get_local_id(0);
    for (uint round = 0; round < rounds && place < count; round++, place += get_local_size(0)) {
        float4 tint = convert_float4(as_uchar4(load_tint(&vertices[place]))) * (1.0f / 255.0f);
        Appearance appearance = {tint.xyz, vertices[place].position_level.w, tint.w, mix_bits(place)};
        Body body = body_of(&vertices[place]);
        float3 light = emitted_light(&accumulator, &projection, body, appearance);
        if (dust.columns > 0) light *= transmittance(dust, dust_map, &projection, body);
        paint(&accumulator, &projection, body, appearance, light);
    }
    end_splatting(&accumulator);
}

// Writes RGBA16F texels, and zeroes the counters for the next frame. See `deposit` for the fields.
kernel void splat_resolve(global uint *counters, uint pixels, float light_per_count,
                          global half *texels) {
    uint pixel = get_global_id(0);
    if (pixel >= pixels) return;
    uint fields = counters[pixel];
    long red_carries = counters[pixels + pixel];
    long green_carries = counters[2 * pixels + pixel];
    long blue_carries = counters[3 * pixels + pixel];
    for (uint plane = 0; plane < 4; plane++) counters[plane * pixels + pixel] = 0;

    long red = (fields & 2047) + (red_carries << 11);
    long green = (fields >> 11 & 2047) + (green_carries << 11) - red_carries;
    long blue = (fields >> 22) + (blue_carries << 10) - green_carries;
    float3 light = (float3)((float)red, (float)green, (float)blue) * light_per_count;
    // Too much for a half float is dimmed as a whole, which keeps its hue.
    light *= 60000.0f / fmax(fmax(light.x, light.y), fmax(light.z, 60000.0f));
    vstore_half4((float4)(light, 1.0f), pixel, texels);
}
