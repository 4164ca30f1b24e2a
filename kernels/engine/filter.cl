// Filters over the finished picture. They work in whole steps of the display's 255, so every
// device gives the same bytes. Past the picture's edge, the edge repeats.

int4 pixel(SOURCE frame, int2 size, int2 place) {
    place = clamp(place, (int2)(0), size - 1);
    return load_bytes(frame, (int4)(place, 0, 0), place.y * size.x + place.x);
}

// A Gaussian with a deviation of one pixel: the binomial weights 1 4 6 4 1, both ways.
int4 blurred(SOURCE frame, int2 size, int2 centre) {
    const int weights[5] = {1, 4, 6, 4, 1};
    int4 sum = 0;
    for (int y = 0; y < 5; y++) {
        for (int x = 0; x < 5; x++) {
            sum += weights[x] * weights[y] * pixel(frame, size, centre + (int2)(x - 2, y - 2));
        }
    }
    return (sum + 128) >> 8;
}

// Minus the Laplacian: how far a pixel stands above its eight neighbours, summed over them.
int4 relief(SOURCE frame, int2 size, int2 centre) {
    int4 sum = 9 * pixel(frame, size, centre);
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) sum -= pixel(frame, size, centre + (int2)(x, y));
    }
    return sum;
}

// The tone mapper's dither makes up to this much relief on a flat colour.
#define DITHER 8

// The host defines one of EDGES, BLUR and SHARPEN as 1, and the others as 0.
kernel void filter_picture(SOURCE frame, TARGET filtered, int2 size) {
    uint index = get_global_id(0);
    if (index >= size.x * size.y) return;
    int2 place = (int2)(index % size.x, index / size.x);
    int4 color = 0;
    if (EDGES) color = 3 * (convert_int4(abs(relief(frame, size, place))) - DITHER);
    if (BLUR) color = blurred(frame, size, place);
    if (SHARPEN) color = pixel(frame, size, place) + relief(frame, size, place) / 4;
    store_bytes(filtered, (int4)(place, 0, 0), index, (int4)(clamp(color.xyz, 0, 255), 255));
}
