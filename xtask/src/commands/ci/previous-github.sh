published=$(gh release list --exclude-drafts --exclude-pre-releases --limit 1000 --json tagName --jq '.[].tagName')
for tag in $tags; do
    printf '%s\n' "$published" | grep -qxF -- "$tag" || continue
    assets=$(gh release view "$tag" --json assets --jq '.assets[].name')
    printf '%s\n' "$assets" | grep -qE '\.(deb|rpm)$|^manifest\.json$' || continue
    gh release download "$tag" --dir previous
    break
done
