process EPISTREAM_SCORE {
    tag "${meta.id} ${shard}"
    label 'process_high'

    input:
    tuple val(meta), path(genotypes), path(variants), val(shard), path(covar), path(null_model)

    output:
    tuple val(meta), path("${prefix}.${part}.parquet"), emit: candidates
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def covar_arg = covar ? "--covar ${covar}" : ''
    def null_model_arg = null_model ? "--null-model ${null_model}" : ''
    def memory = task.memory ? "--memory ${(task.memory.toMega() * 0.75).intValue()}M" : ''
    prefix = task.ext.prefix ?: "${meta.id}"
    part = shard.replace('/', '-of-')
    """
    epistream score \\
        ${genotypes} \\
        --variants ${variants} \\
        --shard ${shard} \\
        ${covar_arg} \\
        ${null_model_arg} \\
        ${args} \\
        --threads ${task.cpus} \\
        ${memory} \\
        --out ${prefix}.${part}.parquet

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        epistream: \$(epistream --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}"
    part = shard.replace('/', '-of-')
    """
    touch ${prefix}.${part}.parquet

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        epistream: \$(epistream --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
