for tag in $tags; do
    ref=$(printf %s "$tag" | od -An -v -tx1 | tr -d '\n' | tr ' ' %)
    status=$(curl --silent --show-error --location --retry 3 --output previous.zip --write-out '%{http_code}' \
        "$CI_API_V4_URL/projects/$CI_PROJECT_ID/jobs/artifacts/$ref/download?job=merge&job_token=$CI_JOB_TOKEN")
    if [ "$status" = 404 ]; then continue; fi
    if [ "$status" != 200 ]; then echo "GitLab answered $status for the artifacts of $tag" >&2; exit 1; fi
    unzip -q previous.zip -d previous.all
    mv previous.all/dist previous
    break
done
