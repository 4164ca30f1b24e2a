// A sphere or an opaque point, as the disc of pixels that it covers.

// The layout of the one in src/styles/opaque/params.rs.
typedef struct {
    float4 to_sun, halfway, to_sky;   // as the camera sees them: x right, y up, z towards it
    float radius;                     // m
    float least_pixels, most_pixels;  // limits on that radius in the picture
    float scale;                      // a factor on the limited radius
    float focal_pixels;               // covered by a unit length at an apparent depth of 1
    float brightness;
    float occlusion;                  // light falls by e to the power of this times the hollowness
    float occlusion_reach;            // m
    float eye_dome;                   // and of this times the steepness
    uint is_ball;                     // else it is flat, and unlit
    uint has_sizes;
} Shape;

// The radius of a disc that covers only the pixel under its centre.
#define ONE_PIXEL 0.5f

typedef struct {
    float2 centre;  // pixels, from the lower left corner
    float radius;   // pixels
    float depth;    // m, of its rim
    float bulge;    // m, by which its middle is nearer
} Disc;

// The pixels from `low` to `high`, both included.
typedef struct {
    int2 low, high;
} Box;

// Where a vertex is at the moment of the frame.
float3 drawn_position(const Projection *projection, global const Vertex *vertex) {
    float lag = as_uchar4(load_tint(vertex)).w * (1.0f / 255.0f) * projection->dt;
    return vertex->position_level.xyz + vertex->velocity_tint.xyz * (projection->lead - lag);
}

// `per_depth` is 1 over the apparent depth.
float radius_in_pixels(const Shape *shape, float per_depth, float size) {
    float pixels = clamp(shape->radius * shape->focal_pixels * per_depth, shape->least_pixels, shape->most_pixels);
    return fmax(pixels * shape->scale * size, ONE_PIXEL);
}

Disc project_disc(const Projection *projection, const Shape *shape, float3 position, float size) {
    Disc disc;
    disc.depth = project(projection->to_depth, position);
    float per_depth = native_recip(apparent_depth(projection, disc.depth));
    disc.centre = (float2)(project(projection->to_x, position), project(projection->to_y, position)) * per_depth;
    disc.radius = radius_in_pixels(shape, per_depth, size);
    disc.bulge = shape->is_ball ? shape->radius * size : 0.0f;
    return disc;
}

Disc disc_of_vertex(const Projection *projection, const Shape *shape, global const Vertex *vertices,
                    global const float *sizes, uint index) {
    float size = shape->has_sizes ? sizes[index] : 1.0f;
    return project_disc(projection, shape, drawn_position(projection, &vertices[index]), size);
}

// Whether the disc's box holds a pixel of the picture. Written so that a NaN fails it.
bool is_in_sight(const Projection *projection, Disc disc) {
    float reach = disc.radius - ONE_PIXEL;
    return disc.depth > projection->near && disc.centre.x + reach >= 0.0f && disc.centre.y + reach >= 0.0f &&
           disc.centre.x - reach < projection->width && disc.centre.y - reach < projection->height;
}

// The pixels whose centres may lie in a disc that is in sight.
Box pixel_box(const Projection *projection, Disc disc) {
    float reach = disc.radius - ONE_PIXEL;
    float2 last = (float2)(projection->width - 1, projection->height - 1);
    Box box;
    box.high = convert_int2(fmin(disc.centre + reach, last));
    box.low = min(convert_int2(ceil(fmax(disc.centre - reach - 1.0f, 0.0f))), box.high);
    if (disc.radius <= ONE_PIXEL) box.low = box.high;
    return box;
}

// The height of a unit ball above its rim, at an offset in pixels from its centre.
float dome_height(Disc disc, float2 offset) {
    return native_sqrt(fmax(1.0f - dot(offset, offset) * native_recip(disc.radius * disc.radius), 0.0f));
}

// Depths are compared as integers. Flipping the sign bit of a positive float, and every bit of a
// negative one, gives integers in the floats' own order.
uint key_of_depth(float depth) {
    return as_uint(depth) ^ (as_uint(depth) >> 31 ? 0xffffffffu : 0x80000000u);
}

float depth_of_key(uint key) {
    return as_float(key ^ (key >> 31 ? 0x80000000u : 0xffffffffu));
}

// The key of the disc's surface, at an offset in pixels from its centre.
uint surface_key(const Projection *projection, Disc disc, float2 offset) {
    return key_of_depth(fmax(disc.depth - disc.bulge * dome_height(disc, offset), projection->near));
}

// A pixel of the visibility buffer is two words: the index of the nearest particle, and then the
// key of its depth. Read as one little-endian integer, the nearer of two pixels is the smaller, and
// equal depths go to the lower index. So the order of drawing cannot change the picture.
#define INDEX(pixel) (2 * (pixel))
#define KEY(pixel) (2 * (pixel) + 1)
#define EMPTY 0xffffffffu
