// Rasterising discs into a visibility buffer, which keeps the nearest particle at each pixel.
// The atomic minimum and the early depth test follow Schuetz, Kerbl and Wimmer, "Rendering Point
// Clouds with Compute Shaders and Vertex Order Optimization" (2021).
//
// A work item draws a small disc by itself. It queues a larger one, which a team of items then
// draws a tile at a time, leaving out the tiles that another large disc is known to hide.
// The host defines WIDE_ATOMICS, TILE (its side in pixels), LARGEST_SMALL (a radius in pixels)
// and LARGE_TEAM.

#if WIDE_ATOMICS
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

#define LARGEST_MEDIUM 48.0f  // a radius in pixels
#define MEDIUM_TEAM 16

// The layout of the one in src/styles/opaque/params.rs. It is the part of one vertex buffer that a
// launch draws.
typedef struct {
    uint base;   // the index in the layer of the buffer's first vertex
    uint first;  // within the buffer
    uint count;
    // Without 64-bit atomics everything is drawn twice: for the depths, and then for the indices.
    uint is_second_pass;
} Slice;

// Reads a key that other work items may be lowering. An outdated one is too large, which costs a
// needless atomic and no more. Race detectors, which cannot know that, define ATOMIC_READS.
uint peek(global uint *key) {
#ifdef ATOMIC_READS
    return atomic_or(key, 0u);
#else
    return *key;
#endif
}

void draw_pixel(global uint *image, uint pixel, uint key, Slice slice, uint index) {
    // Most pixels are hidden, and a read is far cheaper than an atomic.
    if (key > peek(&image[KEY(pixel)])) return;
#if WIDE_ATOMICS
    atom_min((global ulong *)image + pixel, upsample(key, slice.base + index));
#else
    if (slice.is_second_pass) {
        atomic_min(&image[INDEX(pixel)], slice.base + index);
    } else {
        atomic_min(&image[KEY(pixel)], key);
    }
#endif
}

void draw_box(const Projection *projection, global uint *image, Disc disc, Box box, Slice slice, uint index) {
    for (int y = box.low.y; y <= box.high.y; y++) {
        for (int x = box.low.x; x <= box.high.x; x++) {
            float2 offset = (float2)(x + 0.5f, y + 0.5f) - disc.centre;
            // The pixel under the centre always counts, so that no disc falls between pixels.
            bool is_centre = fmax(fabs(offset.x), fabs(offset.y)) <= 0.5f;
            if (is_centre || dot(offset, offset) <= disc.radius * disc.radius) {
                draw_pixel(image, y * projection->width + x, surface_key(projection, disc, offset), slice, index);
            }
        }
    }
}

// The queue starts with the numbers of medium and large discs. Then it has a place for each vertex
// of the slice, which medium discs fill from the front and large ones from the back.
uint place_in_queue(Slice slice, uint is_large, uint number) {
    return 2 + (is_large ? slice.count - 1 - number : number);
}

void draw_or_queue(const Projection *projection, global uint *image, global uint *queue, Disc disc,
                   Slice slice, uint index) {
    if (disc.radius <= LARGEST_SMALL) {
        draw_box(projection, image, disc, pixel_box(projection, disc), slice, index);
    } else {
        uint is_large = disc.radius > LARGEST_MEDIUM;
        queue[place_in_queue(slice, is_large, atomic_inc(&queue[is_large]))] = index;
    }
}

kernel void raster_clear(uint pixels, global uint *image, uint tile_count, global uint *tiles) {
    uint i = get_global_id(0);
    if (i < pixels) vstore2((uint2)(EMPTY), i, image);
    if (i < tile_count) tiles[i] = EMPTY;
}

kernel void raster_empty_queue(global uint *queue) {
    if (get_global_id(0) < 2) queue[get_global_id(0)] = 0;
}

kernel void raster_small(Projection projection, Shape shape, Slice slice, global uint *image, global uint *queue,
                         global const Vertex *restrict vertices, global const float *restrict sizes) {
    if (get_global_id(0) >= slice.count) return;
    uint index = slice.first + get_global_id(0);
    Disc disc = disc_of_vertex(&projection, &shape, vertices, sizes, index);
    if (vertices[index].position_level.w >= 0.0f && is_in_sight(&projection, disc)) {
        draw_or_queue(&projection, image, queue, disc, slice, index);
    }
}

// It runs twice. First each tile gets the key behind which nothing can show, from the discs that
// cover all of it. Then, with `draws` set, the discs are drawn into the tiles where they may show.
// The global size is a multiple of LARGE_TEAM.
kernel void raster_large(Projection projection, Shape shape, Slice slice, global uint *image, global const uint *queue,
                         global const Vertex *restrict vertices, global const float *restrict sizes,
                         global uint *tiles, uint draws) {
    uint item = get_global_id(0), tiles_across = (projection.width + TILE - 1) / TILE;
    for (int is_large = 1; is_large >= 0; is_large--) {
        uint team = is_large ? LARGE_TEAM : MEDIUM_TEAM, teams = get_global_size(0) / team;
        for (uint number = item / team; number < queue[is_large]; number += teams) {
            uint index = queue[place_in_queue(slice, is_large, number)];
            Disc disc = disc_of_vertex(&projection, &shape, vertices, sizes, index);
            Box box = pixel_box(&projection, disc);
            int2 first = box.low / TILE, span = box.high / TILE - first + 1;

            for (int at = item % team; at < span.x * span.y; at += team) {
                int2 tile = first + (int2)(at % span.x, at / span.x);
                global uint *limit = &tiles[tile.y * tiles_across + tile.x];
                float2 to_middle = fabs((convert_float2(tile) + 0.5f) * TILE - disc.centre);
                float2 to_edge = draws ? fmax(to_middle - 0.5f * TILE, 0.0f) : to_middle + 0.5f * TILE;
                if (dot(to_edge, to_edge) > disc.radius * disc.radius) continue;
                uint key = surface_key(&projection, disc, to_edge);
                if (key > peek(limit)) continue;
                if (draws) {
                    Box part = {max(tile * TILE, box.low), min(tile * TILE + (TILE - 1), box.high)};
                    draw_box(&projection, image, disc, part, slice, index);
                } else {
                    atomic_min(limit, key);
                }
            }
        }
    }
}
