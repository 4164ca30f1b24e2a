// What a user, or another program, does to Sparkfield on Windows.
//
//   desktop ctrl-c FILE COMMAND   runs COMMAND in a console, presses Ctrl-C there once FILE exists,
//                                 and ends with its status
//   desktop hold FILE             keeps FILE open, as a player would, until standard input ends

#include <stdio.h>
#include <wchar.h>
#include <windows.h>

static BOOL WINAPI outlive(DWORD event) {
    return event == CTRL_C_EVENT;
}

static int ctrl_c(const wchar_t *file, wchar_t *command) {
    STARTUPINFOW start = {
        .cb = sizeof start,
        .dwFlags = STARTF_USESTDHANDLES,
        .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
        .hStdError = GetStdHandle(STD_ERROR_HANDLE),
    };
    PROCESS_INFORMATION child;
    DWORD status = 100;
    FreeConsole();
    AllocConsole();
    // A job in a shell's background starts out deaf to Ctrl-C, and its children inherit that.
    SetConsoleCtrlHandler(NULL, FALSE);
    SetConsoleCtrlHandler(outlive, TRUE);
    if (!CreateProcessW(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) return status;
    while (WaitForSingleObject(child.hProcess, 50) == WAIT_TIMEOUT) {
        if (GetFileAttributesW(file) == INVALID_FILE_ATTRIBUTES) continue;
        GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
        WaitForSingleObject(child.hProcess, INFINITE);
    }
    GetExitCodeProcess(child.hProcess, &status);
    return status;
}

static int hold(const wchar_t *file) {
    HANDLE held = CreateFileW(file, GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
    if (held == INVALID_HANDLE_VALUE) return 100;
    puts("held");
    fflush(stdout);
    while (getchar() != EOF) {}
    return 0;
}

int wmain(int count, wchar_t **words) {
    if (count == 4 && wcscmp(words[1], L"ctrl-c") == 0) return ctrl_c(words[2], words[3]);
    if (count == 3 && wcscmp(words[1], L"hold") == 0) return hold(words[2]);
    return 100;
}
