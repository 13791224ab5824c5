"""Has a real cron daemon run the lines of `freshmt schedule --install`, as another user.

Run it as root. The daemon is a second one, in a mount namespace in which it sees no other crontab
and its mail goes to a file. The user must be able to read this Python and its packages.
"""

import argparse
import os
import pwd
import subprocess
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path

from accounting import Shop, add_data_arguments, enter_mount_namespace, expect

# Never run: a stand-in is mounted over it.
SENDMAIL = "/usr/sbin/sendmail"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_arguments(parser, out_pairs=500, first=700)
    parser.add_argument("--user", default="nobody")
    args = parser.parse_args()
    expect(os.geteuid() == 0, "run this as root")
    for program, package in (("/usr/sbin/cron", "cron"), (SENDMAIL, "msmtp-mta")):
        expect(Path(program).exists(), f"{program} is missing. On Debian: apt install {package}")
    enter_mount_namespace()

    shop = Shop(args.work / "50% of my project", args, tuning={"iterations": 1, "nbest": 20})
    shop.run("slow")
    shop.write(shop.root / "inbox/night", shop.take(args.night))
    mail = isolate_cron(shop.work)
    user = pwd.getpwnam(args.user)
    subprocess.run(["chown", "-R", f"{user.pw_uid}:{user.pw_gid}", shop.work], check=True)

    def schedule(slow_in: timedelta) -> None:
        quick = datetime.now() + timedelta(seconds=150)  # cron reads its tables once a minute
        slow = quick + slow_in
        times = f"--quick-at {quick:%H:%M} --slow-at {slow:%H:%M} --slow-on {slow:%a}".split()
        subprocess.run(
            [sys.executable, "-m", "freshmt", "-C", shop.root, "schedule", "--install", *times],
            env={"PATH": os.defpath},
            user=user.pw_uid,
            group=user.pw_gid,
            extra_groups=[],
            check=True,
        )

    def jobs_ended(count: int) -> None:
        """Each job is a child of the daemon, until its mail is sent."""
        children, deadline = Path(f"/proc/{cron.pid}/task/{cron.pid}/children"), time.time() + 1800
        while len(list(shop.root.glob("releases/*"))) < count or children.read_text().strip():
            expect(time.time() < deadline, "cron did not run both lines")
            if mail.exists():
                return
            time.sleep(1)

    with subprocess.Popen(["cron", "-f"]) as cron:
        try:
            schedule(slow_in=timedelta(minutes=1))
            jobs_ended(3)
            expect(
                not mail.exists(), f"a good night sent mail: {mail.exists() and mail.read_text()}"
            )
            owners = {path.lstat().st_uid for path in shop.root.rglob("*")}
            expect(owners == {user.pw_uid}, f"the files belong to {owners}")
            for cycle in reversed(shop.ask("status", "--check")["cycles"][:-1]):
                print(f"cycle {cycle['id']}: {cycle['kind']}, {cycle['outcome']}, no mail")
            print(f"{len(shop.delivered):,} pairs:", dict(shop.account()), flush=True)

            schedule(slow_in=timedelta(days=1))
            (shop.root / "config.yaml").write_text(
                'reserve: lots\nnotify: "cat > ../notes.jsonl"\n'
            )
            jobs_ended(sys.maxsize)
            expect("config.yaml" in mail.read_text(), "a bad night sent no mail")
            print("a bad config.yaml: mailed, and notified as", shop.notes()[0]["outcome"])
        finally:
            cron.terminate()


def isolate_cron(work: Path) -> Path:
    """Returns the file that its mail will go to."""
    for folder, options in (
        ("/run", "mode=755"),
        ("/etc/cron.d", "mode=755"),
        ("/var/spool/cron/crontabs", f"mode=1730,gid={Path('/usr/bin/crontab').stat().st_gid}"),
    ):
        subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder], check=True)
    mail = work / "mail"
    sendmail = f"#!/bin/sh\ncat > '{mail}.part' && mv '{mail}.part' '{mail}'\n"
    for path, text, mode in (("/etc/crontab", "", 0o644), (SENDMAIL, sendmail, 0o755)):
        stand_in = Path("/run", Path(path).name)
        stand_in.write_text(text)
        stand_in.chmod(mode)
        subprocess.run(["mount", "--bind", stand_in, path], check=True)
    return mail


if __name__ == "__main__":
    main()
