"""`python_repl`, within the machine: runs each piece of code in one namespace."""

import ast
import os
import sys
import types

#: Where `call.py` sends code and waits for the outcome.
REQUESTS, OUTCOMES = 60, 62


def run(code: str, names: dict[str, object]) -> int:
    try:
        tree = ast.parse(code, "<python_repl>")
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, "<python_repl>", "exec"), names)
        if last:
            exec(compile(ast.Interactive([last]), "<python_repl>", "single"), names)
    except SystemExit as ending:
        if isinstance(ending.code, int | None):
            return ending.code or 0
        print(ending.code, file=sys.stderr)
        return 1
    except BaseException as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != "<python_repl>":
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        return 1
    return 0


def main() -> None:
    module, pid = types.ModuleType("__main__"), os.getpid()
    sys.modules["__main__"], sys.argv = module, [""]
    for descriptor in [REQUESTS, OUTCOMES]:
        os.set_inheritable(descriptor, False)
    for line in os.fdopen(REQUESTS):
        folder, code = ast.literal_eval(line)
        try:
            os.chdir(folder)
        except OSError:
            pass
        status = run(code, vars(module))
        if os.getpid() != pid:
            os._exit(status)
        try:
            folder = os.getcwd()
        except OSError:
            pass
        os.write(OUTCOMES, b"%d\0%s\0\0" % (status, os.fsencode(folder)))


main()
