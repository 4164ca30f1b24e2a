// Puts each point on the centre of a pixel of an 8x8 diagonal, or moves it one pixel to the right.
kernel void place(global float2 *points, int is_first) {
    int i = get_global_id(0);
    points[i] = is_first ? (float2)((i + 0.5f) / 4.0f - 1.0f) : points[i] + (float2)(0.25f, 0.0f);
}

// Gives each texel its own position, and the number of its face.
kernel void label(write_only image2d_t image, int face) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(image, at, (float4)(at.x, at.y, face, 1.0f));
}

kernel void swap_red_and_blue(read_only image2d_t from, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, at).zyxw);
}
