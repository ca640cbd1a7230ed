# shellcheck shell=sh
# Sourced by the scripts that fetch libtfc by a git URL.

# snapshot CHECKOUT FOLDER: makes a repository whose one commit is the checkout's files as they are now.
snapshot() {
    git init --quiet --initial-branch trial "$2"
    git -C "$1" ls-files -z --cached --others --exclude-standard | tar -C "$1" -c --null -T - | tar -x -C "$2"
    git -C "$2" add --all
    git -C "$2" -c user.name=trial -c user.email=trial commit --quiet --message trial
}
