constant sampler_t NEAREST = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// The Laplacian: how much a texel differs from its four neighbours.
kernel void edges(read_only image2d_t drawn, write_only image2d_t filtered) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 around = read_imagef(drawn, NEAREST, at + (int2)(1, 0))
                  + read_imagef(drawn, NEAREST, at - (int2)(1, 0))
                  + read_imagef(drawn, NEAREST, at + (int2)(0, 1))
                  + read_imagef(drawn, NEAREST, at - (int2)(0, 1));
    float4 edge = fabs(4.0f * read_imagef(drawn, NEAREST, at) - around);
    write_imagef(filtered, at, (float4)(edge.xyz, 1.0f));
}

// A small copy of the picture, as three bytes per pixel in a plain buffer.
kernel void thumbnail(read_only image2d_t drawn, global uchar *rgb, int shrink) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float3 colour = (float3)(0.1f);  // a grey backdrop
    for (int y = 0; y < shrink; y++) {
        for (int x = 0; x < shrink; x++) {
            colour += read_imagef(drawn, NEAREST, at * shrink + (int2)(x, y)).xyz / (shrink * shrink);
        }
    }
    vstore3(convert_uchar3_sat(255.0f * colour), at.y * get_global_size(0) + at.x, rgb);
}
