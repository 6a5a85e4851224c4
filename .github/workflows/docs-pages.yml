# Has GitHub Pages deploy the publishing branch, and reports the result. The other docs workflows call it.
# A push with a job's token may start no build, so this asks for one if none comes. Pages allows ten an hour;
# after those, this waits its turn. A build takes the branch's tip, so one serves every run that is waiting.
name: Deploy docs

on:
  workflow_call:
  workflow_dispatch:

permissions: {}

jobs:
  pages:
    name: GitHub Pages
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: write # to ask for a build
    steps:
      - name: Deploy and wait
        env:
          TOKEN: ${{ github.token }}
          BRANCH: "gh-pages"
        shell: python
        run: |
          import json, os, random, sys, time
          from datetime import datetime
          from email.utils import parsedate_to_datetime
          from urllib.error import HTTPError
          from urllib.parse import quote
          from urllib.request import Request, urlopen

          BRANCH = os.environ["BRANCH"]
          CHOOSE = f"Under Settings > Pages, deploy from the branch {BRANCH}. Then run Deploy docs."
          tips = set()  # Each of them holds what the caller pushed.
          asked = {}  # For each tip that a build was asked for, the newest build before that.

          def api(path, method="GET"):
              url = "{GITHUB_API_URL}/repos/{GITHUB_REPOSITORY}/".format_map(os.environ) + path
              headers = {"Authorization": "Bearer " + os.environ["TOKEN"]}
              return urlopen(Request(url, headers=headers, method=method), timeout=60)

          def finish(level, words):
              words = " ".join(words.split())
              print(f"::{level}::{words.replace('%', '%25')}")
              with open(os.environ["GITHUB_STEP_SUMMARY"], "a", encoding="utf-8") as summary:
                  print(words, file=summary)
              sys.exit(level == "error")

          def advance():
              """Finish, or return the seconds to wait."""
              site = json.load(api("pages"))
              if site.get("build_type") == "workflow" or (site.get("source") or {}).get("branch") != BRANCH:
                  finish("warning", f"Not deployed: Pages has another source. {CHOOSE}")
              tip = json.load(api(f"git/ref/heads/{quote(BRANCH)}"))["object"]["sha"]
              tips.add(tip)
              answer = api("pages/builds?per_page=10")
              now, builds = parsedate_to_datetime(answer.headers["Date"]), json.load(answer)
              dates = (datetime.fromisoformat(build["created_at"]) for build in builds)
              ages = [(now - date).total_seconds() for date in dates]
              live = next((build["commit"] for build in builds if build["status"] == "built"), None)
              if live in tips:
                  finish("notice", f"Deployed {live[:7]} to {site['html_url']}")
              newest = builds[0] if builds else {"status": None, "url": None}
              if newest["status"] in ("queued", "building") and ages[0] < 900:
                  return 20
              if tip in asked:
                  if newest["status"] == "errored" and newest["url"] != asked[tip]:
                      finish("error", f"Pages could not deploy {tip[:7]}: {newest['error']['message']}")
                  return 20
              if len(ages) == 10 and ages[-1] < 3600:
                  print("Pages has had ten builds within the hour. Waiting.", flush=True)
                  return 3600 - ages[-1] + random.uniform(1, 120)  # Waiting runs must not all ask at once.
              api("pages/builds", "POST")
              asked[tip] = newest["url"]
              return 20

          pause, trouble = 20, "no build of it finished"
          for _ in range(90):
              time.sleep(pause)
              try:
                  pause = advance()
              except HTTPError as error:
                  pause, trouble = 60, f"GitHub answered {error.code} {error.read(300).decode(errors='replace')}"
                  if error.code in (403, 404) and "rate limit" not in trouble:
                      finish("warning", f"Not deployed: Pages seems to be off ({trouble}). {CHOOSE}")
                  if error.code in (400, 401, 422):
                      break
              except OSError as error:
                  pause, trouble = 60, error
          finish("error", f"{BRANCH} is not known to be deployed: {trouble}. Run Deploy docs to try again.")
