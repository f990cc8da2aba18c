# Made by `xship ci gitlab`.
workflow:
  rules:
    - if: <<tags>>
    - if: $CI_PIPELINE_SOURCE == "web"
stages: [xship, verify, build, merge, check]
variables:
  GIT_DEPTH: "0"
  GIT_SUBMODULE_STRATEGY: <<submodules>>
  XDG_CACHE_HOME: $CI_PROJECT_DIR/.cache
  XSHIP_BIN: $CI_PROJECT_DIR/.xship-bin
default:
  image: <<image>>
  cache:
    key: $CI_JOB_NAME_SLUG
    paths: [.cache, <<target>>]
  before_script:
    - apt-get update && apt-get install --yes --no-install-recommends python3-pip skopeo
    - apt-get install --yes --no-install-recommends git-lfs<<lfs>>
    - export PATH="$XSHIP_BIN:$PATH"
xship:
  stage: xship
  variables:
    GIT_DEPTH: "1"
    RUSTUP_TOOLCHAIN: <<xship-rust>>
  cache:<<if-installed>>
    key: <<xship-key>>
    paths: [.xship-bin]<<if-installed>>
  before_script: []
  script:
    - <<get-xship>>
    - echo '*' >"$XSHIP_BIN/.gitignore"
  artifacts:
    paths: [.xship-bin]
    expire_in: 1 day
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
    - <<merge>>
  artifacts:
    paths: [dist]
diff:
  stage: check
  dependencies: [xship, merge]
  script:
    - <<previous>>
    - <<diff>>
rehearse:
  stage: check
  dependencies: [xship, merge]
  parallel:
    matrix:
      - XSHIP_ARCH: <<rehearsed>>
  script:
    - apt-get install --yes --no-install-recommends mmdebstrap qemu-user-static
    - <<previous>>
    - <<rehearse>>
