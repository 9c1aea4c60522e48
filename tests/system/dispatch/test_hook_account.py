"""What a hook has of the place where `serve` was started."""
import fcntl
import os
import pwd
import termios


def test_a_hook_has_no_terminal_and_fails_at_once(receiver):
    receiver.configure(hook=receiver.script("ask", "read -r password </dev/tty"), retry="none")
    ours, theirs = os.openpty()
    receiver.start(stdin=theirs, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
    assert os.tcgetpgrp(ours) == receiver.pid
    receiver.deliver()
    receiver.wait_for_log("hook.dead")
    receiver.wait_for_log("hook.output", "/dev/tty", "No such device")
    assert os.tcgetpgrp(ours) == receiver.pid
    receiver.stop()
    os.close(ours)
    os.close(theirs)


def test_home_and_the_user_come_from_the_account(receiver):
    receiver.env = {"PATH": os.environ["PATH"], "USER": "another"}
    receiver.start().deliver()
    env, account = receiver.hook.wait_for()[0].env, pwd.getpwuid(os.geteuid())
    assert (env["HOME"], env["USER"], env["LOGNAME"]) == (account.pw_dir, account.pw_name, account.pw_name)
