// Stands in for ffmpeg.exe. Like the real one, it makes a whole file only if its input ends before
// it is killed. That file holds the number of bytes that it was given.

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <wchar.h>

int wmain(int count, wchar_t **words) {
    static char block[4096];
    const wchar_t *last = words[count - 1];
    if (wcscmp(last, L"-encoders") == 0) return puts(" V..... libx264") < 0;

    unsigned long bytes = 0;
    _setmode(_fileno(stdin), _O_BINARY);
    for (size_t got; (got = fread(block, 1, sizeof block, stdin)) > 0; bytes += got) {
        if (bytes == 0) fclose(fopen("encoding", "w"));
    }
    FILE *video = _wfopen(last + wcslen(L"file:"), L"wb");
    return !video || fprintf(video, "%lu", bytes) < 0 || fclose(video) != 0;
}
