// Runs a Jenkinsfile with stand-ins for Jenkins' steps: groovy jenkins.groovy PROJECT STORE BRANCH
// Each node is a fresh folder, shells are real, and parallel branches run in turn.
import groovy.json.JsonSlurper

def (project, store, branch) = args
def state = [folder: null, variables: [:], hasFailed: false]
def stashes = File.createTempDir()

def sh = { given ->
    def options = given instanceof Map ? given : [script: given]
    def builder = new ProcessBuilder('sh', '-e', '-c', options.script.toString()).directory(state.folder).inheritIO()
    builder.environment().putAll(state.variables)
    if (options.returnStdout) builder.redirectOutput(ProcessBuilder.Redirect.PIPE)
    def process = builder.start()
    def printed = process.inputStream.text
    if (process.waitFor() != 0) throw new IOException("failed: ${options.script}")
    printed
}
def changing = { key, value, body ->
    def before = state[key]
    state[key] = value
    try { body() } finally { state[key] = before }
}
def withEnv = { settings, body ->
    def variables = new HashMap(state.variables)
    for (setting in settings) {
        def (name, value) = setting.toString().split('=', 2)
        if (name.startsWith('PATH+')) variables.PATH = value + ':' + (variables.PATH ?: System.getenv('PATH'))
        else variables[name] = value
    }
    changing('variables', variables, body)
}
def catchError = { body ->
    try { body() } catch (IOException error) { println error.message; state.hasFailed = true }
}
def copyOut = { includes, target ->
    def folder = includes.toString() - '/**'
    sh "mkdir -p '${target}' && if [ -d '${folder}' ]; then cp -r --parents '${folder}' '${target}'; fi"
}

def steps = [
    env: [BRANCH_NAME: branch],
    scm: project,
    sh: sh,
    withEnv: withEnv,
    catchError: catchError,
    stage: { name, body -> body() },
    timeout: { options, body -> assert options.time > 0; body() },
    node: { label, body ->
        println "node '${label}'"
        changing('folder', java.nio.file.Files.createTempDirectory(new File(store).toPath(), 'node').toFile(), body)
    },
    checkout: { source -> sh "git clone -q '${source}' ." },
    dir: { name, body -> changing('folder', new File(state.folder, name), body) },
    pwd: { -> state.folder.canonicalPath },
    deleteDir: { -> state.folder.deleteDir() },
    string: { options -> "${options.variable}=value of ${options.credentialsId}" },
    withCredentials: withEnv,
    readJSON: { options -> new JsonSlurper().parseText(options.text) },
    parallel: { branches ->
        def errors = []
        branches.each { name, body -> try { body() } catch (IOException error) { errors << error } }
        if (errors) throw errors.first()
    },
    stash: { options -> copyOut(options.includes, "${stashes}/${options.name}") },
    unstash: { name -> sh "cp -r '${stashes}/${name}/.' ." },
    archiveArtifacts: { options -> copyOut(options.artifacts, "${store}/artifacts") },
    junit: { options -> sh "test -s '${options.testResults}'" },
    arbitraryFileCache: { options -> options.path },
    cache: { options, body ->
        def saved = [branch, options.defaultBranch].collect { new File("${store}/cache/${it}") }.find { it.exists() }
        if (saved && !options.skipRestore) sh "cp -r '${saved}/.' ."
        body()
        if (!options.skipSave) copyOut(options.caches.first(), "${store}/cache/${branch}")
    },
]
catchError { new GroovyShell(new Binding(steps)).evaluate(new File(project, 'Jenkinsfile').text) }
stashes.deleteDir()
System.exit(state.hasFailed ? 1 : 0)
