// The host appends this file to ch7_textures.cl, which defines `NEAREST`.

#define REACH 2  // texels on each side of the centre

// A box blur: the mean of the square of texels around this one.
kernel void blur(read_only image2d_t drawn, write_only image2d_t filtered) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float3 sum = 0.0f;
    for (int y = -REACH; y <= REACH; y++) {
        for (int x = -REACH; x <= REACH; x++) {
            sum += read_imagef(drawn, NEAREST, at + (int2)(x, y)).xyz;
        }
    }
    float side = 2 * REACH + 1;
    write_imagef(filtered, at, (float4)(sum / (side * side), 1.0f));
}
