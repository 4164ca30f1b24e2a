// A copy of vertices that stand still, sorted so that neighbours in space are neighbours in memory.
//
// Drawing it reads 12 bytes a point in place of 32, tests pixels that are already in the cache, and
// skips each batch that is out of sight. Positions keep all their bits, and points their indices,
// so the picture is that of the vertices themselves.
//
// A batch is BATCH_ITEMS * ROUNDS * 4 points, as a run of x, one of y, one of z and, if there are
// sizes, one of those. Hidden points, and those that fill the last batch, have a NaN for x.
// The host defines BATCH_ITEMS and ROUNDS.

#define BATCH (BATCH_ITEMS * ROUNDS * 4)
#define HIDDEN_KEY (1u << 30)

size_t start_of_batch(const Shape *shape, uint batch) {
    return (size_t)batch * BATCH * (shape->has_sizes ? 4 : 3);
}

// Moves bit n of the lowest ten to bit 3n.
uint3 spread_bits(uint3 bits) {
    bits = (bits | bits << 16) & 0x030000ffu;
    bits = (bits | bits << 8) & 0x0300f00fu;
    bits = (bits | bits << 4) & 0x030c30c3u;
    return (bits | bits << 2) & 0x09249249u;
}

// A key is the Morton code of a cell. The grid repeats every 1,024 cells, so it needs no bounds,
// and a stray point costs only the culling of its own batch.
kernel void sorted_keys(Slice slice, global const Vertex *vertices, float cells_per_metre, global uint *keys,
                        global uint *order) {
    uint i = get_global_id(0);
    if (i >= slice.count) return;
    float4 point = vertices[slice.first + i].position_level;
    uint3 cell = spread_bits(as_uint3(convert_int3_sat(floor(point.xyz * cells_per_metre))) & 1023u);
    keys[i] = point.w >= 0.0f ? cell.x | cell.y << 1 | cell.z << 2 : HIDDEN_KEY;
    order[i] = slice.first + i;
}

kernel void sorted_gather(Projection projection, Shape shape, Slice slice, global const Vertex *vertices,
                          global const float *sizes, global const uint *order, uint batches, global float *points) {
    uint i = get_global_id(0);
    if (i >= batches * BATCH) return;
    float4 point = (float4)(NAN, NAN, NAN, 0.0f);
    if (i < slice.count && vertices[order[i]].position_level.w >= 0.0f) {
        point = (float4)(drawn_position(&projection, &vertices[order[i]]), shape.has_sizes ? sizes[order[i]] : 1.0f);
    }
    global float *out = points + start_of_batch(&shape, i / BATCH) + i % BATCH;
    out[0] = point.x;
    out[BATCH] = point.y;
    out[2 * BATCH] = point.z;
    if (shape.has_sizes) out[3 * BATCH] = point.w;
}

// The low and high corners of each batch, one axis for each work item. fmin and fmax skip NaNs.
kernel void sorted_bounds(Shape shape, uint batches, global const float *points, global float *bounds) {
    uint batch = get_global_id(0) / 3, axis = get_global_id(0) % 3;
    if (batch >= batches) return;
    global const float4 *values = (global const float4 *)(points + start_of_batch(&shape, batch) + axis * BATCH);
    float4 low = NAN, high = NAN;
    for (uint i = 0; i < BATCH / 4; i++) {
        low = fmin(low, values[i]);
        high = fmax(high, values[i]);
    }
    bounds[6 * batch + axis] = fmin(fmin(low.x, low.y), fmin(low.z, low.w));
    bounds[6 * batch + 3 + axis] = fmax(fmax(high.x, high.y), fmax(high.z, high.w));
}

// Whether all of a box lies on the negative side of a plane, by more than rounding could explain.
bool is_behind(float4 plane, float3 low, float3 high) {
    float3 corner = select(low, high, plane.xyz > 0.0f);
    return project(plane, corner) < -1e-6f * project(fabs(plane), fabs(corner));
}

// `margin` is the largest radius of a point, in pixels.
bool is_out_of_sight(const Projection *projection, float3 low, float3 high, float margin) {
    float4 to_apparent = projection->ortho_depth > 0.0f ? (float4)(0.0f, 0.0f, 0.0f, projection->ortho_depth)
                                                        : projection->to_depth;
    return isnan(low.x) || is_behind(projection->to_x + margin * to_apparent, low, high) ||
           is_behind(projection->to_y + margin * to_apparent, low, high) ||
           is_behind((projection->width + margin) * to_apparent - projection->to_x, low, high) ||
           is_behind((projection->height + margin) * to_apparent - projection->to_y, low, high);
}

// Whether a point may show. Nearly all are a hidden pixel, and their index is then never read.
bool may_show(const Projection *projection, global uint *image, Disc disc) {
    if (!is_in_sight(projection, disc)) return false;
    if (disc.radius > ONE_PIXEL) return true;
    uint pixel = (uint)disc.centre.y * projection->width + (uint)disc.centre.x;
    return key_of_depth(disc.depth - disc.bulge) <= peek(&image[KEY(pixel)]);
}

kernel void raster_sorted(Projection projection, Shape shape, Slice slice, global uint *image, global uint *queue,
                          global const float *restrict points, global const uint *restrict order,
                          global const float *restrict bounds, uint batches, float margin) {
    uint batch = get_global_id(0) / BATCH_ITEMS;
    if (batch >= batches) return;
    if (is_out_of_sight(&projection, vload3(2 * batch, bounds), vload3(2 * batch + 1, bounds), margin)) return;

    global const float4 *fours = (global const float4 *)(points + start_of_batch(&shape, batch));
    for (uint four = get_global_id(0) % BATCH_ITEMS; four < BATCH / 4; four += BATCH_ITEMS) {
        float4 x = fours[four], y = fours[BATCH / 4 + four], z = fours[2 * BATCH / 4 + four];
        float4 size = shape.has_sizes ? fours[3 * BATCH / 4 + four] : (float4)(1.0f);
        // All four are tested before any is drawn, so that their reads overlap.
        uint showing = 0;
#pragma unroll
        for (uint lane = 0; lane < 4; lane++) {
            Disc disc = project_disc(&projection, &shape, (float3)(x.x, y.x, z.x), size.x);
            showing |= (uint)may_show(&projection, image, disc) << lane;
            x = x.yzwx, y = y.yzwx, z = z.yzwx, size = size.yzwx;
        }
        for (uint i = batch * BATCH + 4 * four; showing; showing >>= 1, i++) {
            if (showing & 1) {
                Disc disc = project_disc(&projection, &shape, (float3)(x.x, y.x, z.x), size.x);
                if (is_in_sight(&projection, disc)) draw_or_queue(&projection, image, queue, disc, slice, order[i]);
            }
            x = x.yzwx, y = y.yzwx, z = z.yzwx, size = size.yzwx;
        }
    }
}
