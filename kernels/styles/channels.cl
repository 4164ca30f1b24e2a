// Binds attributes to the colour and size of vertices that a model has just written.

// The layout of the one in src/styles/channels/params.rs.
typedef struct {
    uint source;
    uint is_log;
    float low;    // the value, or its logarithm, at the scale's low end
    float scale;  // 1 over the scale's length
} Channel;

// POSITION and VELOCITY are each followed by their other two axes.
enum { UNBOUND, OWN_COLOR, COLUMN, LEVEL, SPEED, POSITION, VELOCITY = POSITION + 3 };

// A particle's place on a channel's scale, from 0 to 1. A column already holds places.
float place_on_scale(Channel channel, global const Vertex *vertex, global const uint *column, uint index) {
    if (channel.source == COLUMN) return as_float(column[index]);
    global const float *fields = (global const float *)vertex;
    float value = channel.source == LEVEL      ? vertex->position_level.w
                  : channel.source == SPEED    ? length(vertex->velocity_tint.xyz)
                  : channel.source >= VELOCITY ? fields[4 + channel.source - VELOCITY]
                                               : fields[channel.source - POSITION];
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
