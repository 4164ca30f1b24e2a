// What one ray from the eye sees. At each surface it splits into a reflected and a refracted one
// (Whitted 1980).

// The most straight stretches for one ray from the eye, and the most branches that wait their turn.
#define MOST_STRETCHES 14
#define MOST_WAITING 2
// A fainter branch is not followed. It gets a guess at what it would see.
#define LEAST_WEIGHT 0.05f
// The most surfaces that such faint rays cross, where they are followed all the same.
#define MOST_FAINT_CROSSINGS 2
// The places along a refracted ray that are compared with the backdrop's depth.
#define BACKDROP_SAMPLES 24
// The share of light that metal scatters. A perfect mirror would be as dark as the floor that it shows.
#define SATIN 0.2f

// What one ray from the eye has seen.
typedef struct {
    float3 light;
    float first_depth;  // of the first surface
    float depth;        // of the opaque surface behind it, or of where the liquid stops the view
    bool is_drawn;      // false if the backdrop should show as it is
} Sight;

typedef struct {
    const Projection *projection;
    global const half *sky;
    global const half *sunlight;
    global const float4 *backdrop;  // the light and depth of all that OpenGL has drawn so far
} Pictures;

float brightest(float3 light) {
    return max(light.x, max(light.y, light.z));
}

// The light that liquid or foam sends out when it scatters, if it is white.
float3 scattered_light(const Optics *optics, float facing_sun) {
    return (1.9f * SKYLIGHT + SUN * facing_sun) * optics->to_sun_daylight.w;
}

// A guess at what a ray would see.
float3 guessed_light(const World *world, const Pictures *pictures, const Ray *ray) {
    const Optics *optics = world->optics;
    if (ray->medium != LIQUID) return distant_light(optics, pictures->sky, ray->direction, ray->medium == AIR ? ray->spread : 0.5f);
    float3 sides = world->grid->high_spacing.xyz - world->grid->low_voxel.xyz;
    return floor_glow(optics) * transmittance(world, LIQUID, 0.5f * min(sides.x, sides.y));
}

// The share of the sky that a point sees, judged by how near the solids are above it.
float openness(const World *world, float3 position, float3 normal, int own) {
    float reach = 0.012f * world->optics->target_distance.w, open = 1.0f;
    for (int i = 0; i < world->solids.count; i++) {
        if (i == own || world->solids.all[i].material == GLASS) continue;
        open *= mix(0.45f, 1.0f, smoothstep(-reach, 3.0f * reach, distance_to_solid(&world->solids, i, position + normal * reach)));
    }
    if (own >= 0 && world->optics->has_floor) {
        open *= mix(0.5f, 1.0f, smoothstep(-reach, 3.0f * reach, position.z + normal.z * reach - world->optics->floor_level));
    }
    return open;
}

// The light that leaves the floor or an opaque solid: Lambert's diffuse term, and Blinn's highlight.
float3 matte_light(const World *world, const Pictures *pictures, const Ray *ray, const Hit *hit) {
    const Optics *optics = world->optics;
    float3 normal = hit->crossing.normal, to_sun = optics->to_sun_daylight.xyz;
    float3 position = ray->origin + ray->direction * hit->crossing.distance;
    float facing_eye = fabs(dot(normal, ray->direction)), width = ray->width + ray->spread * hit->crossing.distance;
    bool is_floor = hit->what == FLOOR;
    float3 color = is_floor ? floor_color(world, position.xy, width / (0.05f + facing_eye)) : world->solids.all[hit->what].color.xyz;

    float3 ambient = mix(0.6f * floor_glow(optics), SKYLIGHT * optics->to_sun_daylight.w, 0.5f + 0.5f * normal.z);
    // Bright clouds stand low in the sky, and light what is upright.
    ambient += 0.3f * (1.0f - normal.z * normal.z) * optics->to_sun_daylight.w;
    ambient *= openness(world, position, normal, hit->what);
    // Skylight has come through about as much liquid as the ray has.
    if (ray->medium == LIQUID) ambient *= transmittance(world, LIQUID, 0.5f * hit->crossing.distance);
    float3 light = color * ambient;
    float facing_sun = dot(normal, to_sun);
    if (facing_sun > 0.0f) {
        float3 gleam = is_floor ? (float3)(0.0f) : world->solids.all[hit->what].material == METAL ? 5.0f * color : (float3)(0.12f);
        gleam *= native_exp(32.0f * (dot(normal, unit(to_sun - ray->direction)) - 1.0f));
        float3 share = sunlight_at(world, pictures->sunlight, position + normal * (hair(world) + 0.5f * width), is_floor);
        light += (color + gleam) * SUN * share * (facing_sun * optics->to_sun_daylight.w);
    }
    // The lamp is a tenth of a metre wide, so that its light is finite everywhere.
    float3 to_lamp = optics->lamp_position.xyz - position;
    float squared = dot(to_lamp, to_lamp) + 0.0025f;
    light += color * optics->lamp.xyz * (max(dot(normal, to_lamp), 0.0f) * rsqrt(squared) / squared);

    // What has no end fades into the horizon.
    float3 away = (position - optics->target_distance.xyz) / optics->target_distance.w;
    float haze = 1.0f - 1.0f / (1.0f + 0.03f * dot(away, away));
    return mix(light, optics->has_sky ? HORIZON * optics->to_sun_daylight.w : (float3)(0.0f), haze);
}

// Lays the tank's side walls over a ray in the air. They are thin glass, which bends nothing.
float3 pane_light(const World *world, const Pictures *pictures, Ray *ray, float distance) {
    float3 low = world->grid->low_voxel.xyz, high = (float3)(world->grid->high_spacing.xy, world->optics->pane_top);
    float3 light = 0.0f, half_size = 0.5f * (high - low);
    float2 span = span_in_box(ray->origin, slowness_of(ray->direction), low, high);
    float edge_width = 0.003f * min(half_size.x, half_size.y) + 0.001f * max(half_size.x, half_size.y);
    for (int i = 0; i < 2 && span.x < span.y; i++) {
        float along = i == 0 ? span.x : span.y;
        if (along < 4.0f * hair(world) || along > distance + 4.0f * hair(world)) continue;
        float3 p = ray->origin + ray->direction * along - (low + half_size), normal = face_normal(p, half_size);
        float3 room = half_size - fabs(p);
        // Seen from above, the rim has a width too.
        float to_edge = normal.z != 0.0f ? min(room.x, room.y) : min(max(room.x, room.y), room.z);
        float width = ray->width + ray->spread * along;
        float edge = 0.6f * clamp((edge_width - to_edge) / width + 0.5f, 0.0f, min(2.0f * edge_width / width, 1.0f));
        float facing = fabs(dot(normal, ray->direction));
        float mirrored = normal.z != 0.0f || along > distance - 4.0f * hair(world) ? 0.0f : 0.05f + 0.9f * grazing(facing);
        float3 turned = ray->direction - normal * (2.0f * dot(normal, ray->direction));
        light += ray->weight * mix(mirrored * distant_light(world->optics, pictures->sky, turned, ray->spread),
                                   (float3)(0.22f, 0.42f, 0.42f) * world->optics->to_sun_daylight.w, edge);
        ray->weight *= (1.0f - edge) * (1.0f - mirrored);
    }
    return light;
}

// The backdrop's texel that a point is drawn at, with its depth less the point's in w.
float4 backdrop_behind(const Pictures *pictures, float3 position) {
    const Projection *projection = pictures->projection;
    float depth = project(projection->to_depth, position);
    float2 pixel = (float2)(project(projection->to_x, position), project(projection->to_y, position));
    pixel = fmin(fmax(pixel / apparent_depth(projection, depth), 0.0f), (float2)(projection->width - 1, projection->height - 1));
    return pictures->backdrop[(int)pixel.y * projection->width + (int)pixel.x] - (float4)(0.0f, 0.0f, 0.0f, depth);
}

// Lets a ray meet the opaque layers, which are known only by their picture. Returns their light.
float3 meet_backdrop(const World *world, const Pictures *pictures, const Ray *ray, Hit *hit) {
    float stride = min(hit->crossing.distance, 0.5f * world->optics->target_distance.w) / BACKDROP_SAMPLES;
    for (int i = 1; i < BACKDROP_SAMPLES; i++) {
        float4 texel = backdrop_behind(pictures, ray->origin + ray->direction * (stride * i));
        // What is much nearer to the eye only hides this point, and is not in the ray's way.
        if (texel.w < 0.0f && texel.w > -2.0f * stride) {
            hit->what = BACKDROP, hit->crossing.distance = stride * i;
            return texel.xyz;
        }
    }
    return 0.0f;
}

Sight look_through(const World *world, const Pictures *pictures, float2 pixel) {
    const Optics *optics = world->optics;
    const Projection *projection = pictures->projection;
    float2 screen = pixel * 2.0f / (float2)(projection->width, projection->height) - 1.0f;
    float3 origin = (optics->origins[0] * screen.x + optics->origins[1] * screen.y + optics->origins[2]).xyz;
    float3 direction = unit((optics->directions[0] * screen.x + optics->directions[1] * screen.y + optics->directions[2]).xyz);
    Ray ray = {origin, direction, (float3)(1.0f), projection->ortho_depth / optics->focal_pixels,
               projection->ortho_depth > 0.0f ? 0.0f : 1.0f / optics->focal_pixels, medium_at(world, origin)};
    float first_depth = project(projection->to_depth, origin), depth_per_metre = dot(projection->to_depth.xyz, direction);
    float4 behind = (float4)(0.0f, 0.0f, 0.0f, FAR);
    if (optics->has_backdrop) behind = pictures->backdrop[(int)pixel.y * projection->width + (int)pixel.x];

    Sight sight = {(float3)(0.0f), FAR, FAR, true};
    Ray waiting[MOST_WAITING];
    int waiting_count = 0;
    // The main path is that of the stronger ray at each split. It decides the depth.
    bool is_main = true, has_met_liquid = ray.medium == LIQUID;
    float travelled = 0.0f;
    int last_met = AIR, faint_crossings = 0;
    for (int stretch = 0; stretch < MOST_STRETCHES; stretch++) {
        Hit hit = nearest_hit(world, &ray);
        bool has_left_floor = last_met == FLOOR && ray.medium == AIR && ray.direction.z > 0.0f;
        last_met = hit.what;
        float3 end_light = 0.0f;
        if (stretch == 0) {
            sight.first_depth = min(first_depth + hit.crossing.distance * depth_per_metre, FAR);
            if (behind.w < min(sight.first_depth, 0.5f * FAR) && ray.medium == AIR) {
                sight.is_drawn = optics->draws_solids && optics->pane_top > world->grid->low_voxel.z;
                hit.what = BACKDROP, hit.crossing.distance = (behind.w - first_depth) / depth_per_metre;
                end_light = behind.xyz, sight.first_depth = behind.w;
            }
        }
        if (optics->has_backdrop && is_main && (stretch > 0 || ray.medium == LIQUID)) end_light = meet_backdrop(world, pictures, &ray, &hit);
        float distance = hit.crossing.distance;

        if (ray.medium == LIQUID && distance < FAR) {
            float3 position = ray.origin + ray.direction * hit.foam_start;
            if (hit.foam > 0.0f) {
                // Foam is shaded as if its outline were matte, and is tinted by the liquid over it.
                float3 up = grid_from_world(world->grid, position) + optics->to_sun_daylight.xyz * 2.5f;
                float cover = shares_at(world->grid, world->field, inner_point(world->grid, up)).x;
                float stopped = 1.0f - native_exp(-hit.foam);
                float3 tint = transmittance(world, LIQUID, 2.5f * hit.foam_start);
                sight.light += ray.weight * tint * scattered_light(optics, 0.85f - 0.55f * cover) * stopped;
                ray.weight *= 1.0f - stopped;
            }
            // Light that is scattered on the way, by a liquid that is lit evenly.
            float scattering = optics->absorption_scattering.w;
            float3 extinction = optics->absorption_scattering.xyz + scattering + 1e-9f, left = native_exp(-extinction * distance);
            sight.light += ray.weight * optics->color_index.xyz * scattered_light(optics, 0.45f) * (scattering / extinction) * (1.0f - left);
            ray.weight *= left;
        } else if (ray.medium >= 0) {
            ray.weight *= transmittance(world, ray.medium, distance);
        } else if (optics->pane_top > world->grid->low_voxel.z && optics->draws_solids) {
            sight.light += pane_light(world, pictures, &ray, distance);
        }
        if (is_main && sight.depth == FAR) {
            if (brightest(ray.weight) < 0.25f) sight.depth = first_depth + travelled * depth_per_metre;
            travelled += distance;
        }
        has_met_liquid |= hit.what == LIQUID || ray.medium == LIQUID;

        bool goes_on = brightest(ray.weight) > 0.004f;
        bool splits = goes_on && is_transparent(world, hit.what);
        if (splits && brightest(ray.weight) < LEAST_WEIGHT && ++faint_crossings > MOST_FAINT_CROSSINGS) {
            end_light = guessed_light(world, pictures, &ray), goes_on = false;
        } else if (splits) {
            Ray branch = split_at_surface(world, &ray, &hit);
            float weight = brightest(branch.weight);
            if (waiting_count < MOST_WAITING && weight > (stretch == 0 ? 0.0f : LEAST_WEIGHT)) {
                if (waiting_count++ == 0) waiting[0] = branch; else waiting[1] = branch;
            } else if (weight > 0.0f) {
                sight.light += branch.weight * guessed_light(world, pictures, &branch);
            }
            continue;
        }
        bool is_metal = hit.what >= 0 && world->solids.all[hit.what].material == METAL;
        bool is_polished = hit.what == FLOOR && ray.medium == AIR && is_main;
        if (goes_on && hit.what != AIR && hit.what != BACKDROP) end_light = matte_light(world, pictures, &ray, &hit);
        if (goes_on && (is_metal || is_polished)) {
            float3 normal = hit.crossing.normal;
            float facing = -dot(ray.direction, normal);
            float3 mirrored = is_metal ? mix(world->solids.all[hit.what].color.xyz, 1.0f, grazing(facing)) * (1.0f - SATIN)
                                       : 0.03f + 0.35f * grazing(facing);
            sight.light += ray.weight * (is_metal ? (float3)(SATIN) : 1.0f - mirrored) * end_light;
            ray.weight *= mirrored;
            ray.origin += ray.direction * distance + normal * hair(world);
            ray.direction += normal * (2.0f * facing);
            ray.width += ray.spread * distance;
            ray.spread = min(ray.spread + ray.width * hit.crossing.curvature + (is_metal ? 0.01f : 0.0f), 1.0f);
            if (is_main && sight.depth == FAR) sight.depth = first_depth + travelled * depth_per_metre;
            is_main = false;
            continue;
        }

        if (hit.what == AIR) {
            // With no floor, the sky shows only in reflections and through the liquid.
            bool sees_backdrop = is_main && (!optics->has_sky || (!optics->has_floor && stretch == 0));
            // Clouds in the floor would draw the eye from the liquid, so it mirrors a plain sky.
            end_light = sees_backdrop ? behind.xyz
                      : has_left_floor ? plain_sky(optics, ray.direction)
                                       : distant_light(optics, pictures->sky, ray.direction, ray.spread);
        }
        sight.light += ray.weight * end_light;
        if (is_main && sight.depth == FAR && hit.what != AIR) sight.depth = first_depth + travelled * depth_per_metre;
        is_main = false, ray.weight = 0.0f;
        if (waiting_count == 0) break;
        ray = waiting[0], waiting[0] = waiting[1], waiting_count--, last_met = AIR;
    }
    // Whatever is left over gets a guess.
    for (int i = 0; i <= waiting_count && brightest(ray.weight) > 0.0f; i++) {
        sight.light += ray.weight * guessed_light(world, pictures, &ray);
        ray = waiting[0], waiting[0] = waiting[1];
    }
    // Only a pixel with no depth lets the background through. What shows the sky must not.
    if (optics->has_sky && sight.depth == FAR && sight.first_depth < 0.5f * FAR) sight.depth = 200.0f * optics->target_distance.w;
    if (!optics->draws_solids && !has_met_liquid) sight.is_drawn = false;
    if (!sight.is_drawn) sight.light = behind.xyz;
    // This also turns what is not a number into black.
    sight.light = fmin(fmax(sight.light, 0.0f), 60.0f);
    return sight;
}
