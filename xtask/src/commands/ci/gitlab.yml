# Made by `xship ci gitlab`.
workflow:
  rules:
    - if: <<tags>>
    - if: $CI_PIPELINE_SOURCE == "web"
stages: [verify, build, merge]
variables:
  GIT_DEPTH: "0"
  GIT_SUBMODULE_STRATEGY: <<submodules>>
  XDG_CACHE_HOME: $CI_PROJECT_DIR/.cache
default:
  image: <<image>>
  cache:
    key: $CI_JOB_NAME_SLUG
    paths: [.cache, <<target>>]
  before_script:
    - apt-get update && apt-get install --yes --no-install-recommends python3-pip skopeo
    - apt-get install --yes --no-install-recommends git-lfs<<lfs>>
    - <<install>>
verify:
  stage: verify
  script:
    - <<verify>>
build:
  stage: build
  parallel:
    matrix:
      - XSHIP_ARCH: <<arches>>
  script:
    - <<linkers>>
    - <<build>>
  artifacts:
    paths: [parts]
    expire_in: 1 day
merge:
  stage: merge
  environment: release<<sign>>
  script:
    - <<compile-xtask>>
    - <<merge>>
  artifacts:
    paths: [dist]
