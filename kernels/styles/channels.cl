// Binds attributes to the colour, size and visibility of vertices that a model has just written.

// The layout of the one in src/styles/channels/params.rs.
typedef struct {
    uint source;
    uint is_log;
    float low;    // the value, or its logarithm, at the scale's low end
    float scale;  // 1 over the scale's length
} Channel;

// POSITION and VELOCITY are each followed by their other two axes.
enum { UNBOUND, OWN_COLOR, COLUMN, LEVEL, SPEED, POSITION, VELOCITY = POSITION + 3 };

// The layout of the one in src/styles/channels/params.rs.
typedef struct {
    float4 low, high;      // the corners of the clipping box
    float2 shown, hidden;  // a value must be within the first range, and not within the second
    uint source;           // of that value
} Hiding;

float value_of(global const Vertex *vertex, uint source) {
    global const float *fields = (global const float *)vertex;
    return source == LEVEL      ? vertex->position_level.w
           : source == SPEED    ? length(vertex->velocity_tint.xyz)
           : source >= VELOCITY ? fields[4 + source - VELOCITY]
                                : fields[source - POSITION];
}

// A particle's place on a channel's scale, from 0 to 1. A column already holds places.
float place_on_scale(Channel channel, global const Vertex *vertex, global const uint *column, uint index) {
    if (channel.source == COLUMN) return as_float(column[index]);
    float value = value_of(vertex, channel.source);
    if (channel.is_log) value = log(fmax(value, FLT_MIN));
    // Written so that a NaN goes to the low end.
    return fmin(fmax((value - channel.low) * channel.scale, 0.0f), 1.0f);
}

// `first` is the index in the layer of the buffer's first vertex. `palette` holds tints.
kernel void bind_color(global Vertex *vertices, uint count, uint first, Channel channel,
                       global const uint *column, global const uint *palette) {
    uint i = get_global_id(0);
    if (i >= count) return;
    uchar4 tint = as_uchar4(load_tint(&vertices[i]));
    if (channel.source == OWN_COLOR) {
        uint3 own = convert_uint3(as_uchar4(column[first + i]).xyz);
        tint.xyz = convert_uchar3((convert_uint3(tint.xyz) * own + 127) / 255);
    } else {
        float place = place_on_scale(channel, &vertices[i], column, first + i);
        tint.xyz = as_uchar4(palette[(uint)(place * 255.0f + 0.5f)]).xyz;
    }
    ((global uint *)&vertices[i])[7] = as_uint(tint);
}

kernel void bind_size(global const Vertex *vertices, uint count, uint first, Channel channel,
                      global const uint *column, float2 factors, global float *sizes) {
    uint i = get_global_id(0);
    if (i >= count) return;
    sizes[i] = mix(factors.x, factors.y, place_on_scale(channel, &vertices[i], column, first + i));
}

// No style draws a vertex whose level is negative. For a column, `bits` marks the hidden particles.
kernel void bind_hiding(global Vertex *vertices, uint count, uint first, Hiding hiding,
                        global const uint *bits) {
    uint i = get_global_id(0), index = first + i;
    if (i >= count) return;
    float3 position = vertices[i].position_level.xyz;
    bool is_shown = all(position >= hiding.low.xyz) && all(position <= hiding.high.xyz);
    if (hiding.source == COLUMN) {
        is_shown = is_shown && (bits[index / 32] >> (index % 32) & 1) == 0;
    } else if (hiding.source != UNBOUND) {
        float value = value_of(&vertices[i], hiding.source);
        is_shown = is_shown && value >= hiding.shown.x && value <= hiding.shown.y
                   && !(value >= hiding.hidden.x && value <= hiding.hidden.y);
    }
    if (!is_shown) ((global float *)&vertices[i])[3] = -1.0f;
}
