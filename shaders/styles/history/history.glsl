// Where the particles were in earlier frames. src/styles/history.rs keeps a ring of samples.
//
// Each particle's sample is one texel: its position, and four bytes that hold the square roots of
// its red, green and blue, and its level from 1 to 255. That last byte is 0 if it was hidden.
uniform int particles;
uniform int slots;   // in the ring
uniform int newest;  // the slot of this frame
uniform ivec2 history_size;

// The texel of a particle's sample, counted back from the newest.
ivec2 history_texel(int particle, int back) {
    int place = (newest + slots - back) % slots * particles + particle;
    return ivec2(place % history_size.x, place / history_size.x);
}
